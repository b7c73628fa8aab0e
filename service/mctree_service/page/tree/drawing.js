// The drawn tree, as a diagram or an outline.

import { hint, switcher } from "../base/controls.js";
import { el, fill } from "../base/dom.js";
import { currentQuery, rememberInQuery } from "../base/route.js";
import { diagram, diagramFits } from "./diagram.js";
import { outline } from "./outline.js";

const STYLES = new Map(Object.entries({ diagram, outline }));
const PAGE_PADDING = 100;

/** `light(leafId)` marks the path to a leaf. */
export function treeDrawing(tree) {
  const place = el("div");
  const room = document.querySelector("main").clientWidth - PAGE_PADDING;
  let style = currentQuery().get("drawing");
  if (!STYLES.has(style)) style = diagramFits(tree, room) ? "diagram" : "outline";
  let litLeafId;

  const draw = () => fill(place, STYLES.get(style)(tree, litLeafId));

  function restyle(chosen) {
    style = chosen;
    rememberInQuery({ drawing: style });
    draw();
  }

  function light(leafId) {
    litLeafId = leafId;
    draw();
  }

  draw();
  const caption = hint(
    "Each leaf gives its answer, and how many of its training rows that answer fits.",
  );
  const styles = switcher(
    "Drawing",
    [
      ["diagram", "Diagram"],
      ["outline", "Outline"],
    ],
    style,
    restyle,
  );
  return { element: el("div.stack", {}, el("div.spread", {}, caption, styles), place), light };
}
