// An address that names no view.

import { html } from "../base/libraries.js";
import { Heading } from "../controls/layout.js";

export const UnknownView = () => html`
  <${Heading} title="There is nothing at this address" />
  <p><a href="#/">Bring a table</a>, or <a href="#/jobs">find a job</a>.</p>`;
