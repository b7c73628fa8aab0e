// The tree as boxes and lines.

import { d3, html, useLayoutEffect, useState } from "../base/libraries.js";
import { Scrollable, useWidth } from "../controls/layout.js";
import { arrange } from "./arrangement.js";
import { NodeFace } from "./nodes.js";
import { inPreorder } from "./readable.js";

/** Brings the lit box into sight, unless it is there already. */
function reveal(viewport, { left, top, width, height }, scale) {
  const isWithin = (start, size, scrolled, room) =>
    start * scale >= scrolled && (start + size) * scale <= scrolled + room;
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport;
  if (
    isWithin(left, width, scrollLeft, clientWidth) &&
    isWithin(top, height, scrollTop, clientHeight)
  )
    return;
  viewport.scrollTo((left + width / 2) * scale - clientWidth / 2, top * scale - clientHeight / 2);
}

export function Diagram({ tree, lit, onPick }) {
  const [ref, room] = useWidth();
  const [arranged, setArranged] = useState(null);
  const nodes = inPreorder(tree.root);
  const layout = arranged?.frames.has(tree.root) ? arranged : null;

  // The browser wraps the text, so the boxes are measured before they are placed.
  useLayoutEffect(() => {
    const canvas = ref.current.querySelector(".canvas");
    const heightsAt = (width) => {
      canvas.style.setProperty("--box-width", `${width}px`);
      return d3.zip(
        nodes,
        [...canvas.querySelectorAll(".box")].map((box) => box.offsetHeight),
      );
    };
    if (room) setArranged(arrange(tree.root, room, heightsAt));
  }, [tree.root, room]);

  useLayoutEffect(() => {
    if (layout) reveal(ref.current.firstChild, layout.frames.get(lit ?? tree.root), layout.scale);
  }, [layout, lit]);

  const isLit = (node) => Boolean(lit?.ancestors().includes(node));
  const joint = (node) => {
    const d = layout.line(layout.frames.get(node.parent), layout.frames.get(node));
    return html`<path d=${d} class=${isLit(node) ? "lit" : null} />`;
  };
  const box = (node) => {
    const { left = 0, top = 0 } = layout?.frames.get(node) ?? {};
    return html`
      <${NodeFace} look="box" tree=${tree} node=${node} lit=${lit} onPick=${onPick}
        style=${{ left: `${left}px`, top: `${top}px` }} />`;
  };
  const size = layout && {
    width: `${Math.round(layout.width)}px`,
    height: `${Math.ceil(layout.height) + 1}px`,
  };
  return html`
    <div ref=${ref} class=${layout?.width > room + 1 ? "overflowing" : null}>
      <${Scrollable} label="Tree diagram">
        <div class="sheet" style=${size ?? {}}>
          <div class="canvas" style=${{ scale: String(layout?.scale ?? 1) }}>
            <svg class="lines" aria-hidden="true">
              ${layout && d3.sort(nodes.slice(1), isLit).map(joint)}
            </svg>
            ${nodes.map(box)}
          </div>
        </div>
      <//>
    </div>`;
}
