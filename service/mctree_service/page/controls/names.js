// Users' names for columns, classes and files, which can be long and have no space to wrap at.

import { html } from "../base/libraries.js";

const LONG_WORD = /(\S{17,})/;
const PIECE = /.{1,16}?(?:[_-]|(?<=\p{Ll})(?=\p{Lu})|$)|.{1,16}/gu;

/** Lets a long word wrap: after an underscore or a hyphen, or before a capital. */
export const wrappable = (text) =>
  String(text)
    .split(LONG_WORD)
    .map((part, i) => (i % 2 ? part.match(PIECE).map((piece) => html`${piece}<wbr />`) : part));

/** What a row of a table is about. With `href`, a link to it. */
export const Name = ({ href, children: text }) =>
  html`<${href ? "a" : "span"} class="name" href=${href}>${wrappable(text)}<//>`;
