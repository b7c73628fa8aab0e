// Take a tree away as code, text or a picture.

import { request } from "../base/api.js";
import { asyncSlot, scrollable, switcher } from "../base/controls.js";
import { copyableCode, curlSnippet } from "../base/curl.js";
import { download, el } from "../base/dom.js";
import { currentQuery, rememberInQuery, withQuery } from "../base/route.js";

const FORMATS = new Map([
  ["text", { name: "Text", suffix: "txt" }],
  ["sql", { name: "SQL", suffix: "sql" }],
  ["python", { name: "Python", suffix: "py" }],
  ["json", { name: "JSON", suffix: "json" }],
  ["dot", { name: "DOT", suffix: "dot" }],
  ["svg", { name: "SVG", suffix: "svg" }],
]);

function picture(source) {
  const src = `data:image/svg+xml,${encodeURIComponent(source)}`;
  return scrollable("Preview", el("img.preview", { src, alt: "The tree as a picture" }));
}

export function exportTab(treeRoute) {
  const preview = asyncSlot();
  const curl = curlSnippet();

  function show(format) {
    const route = withQuery(`${treeRoute}/export`, { format });
    curl.show("GET", route);
    preview.show(async () => {
      const blob = await (await request("GET", route)).blob();
      const source = await blob.text();
      const name = `tree.${FORMATS.get(format).suffix}`;
      const button = el(
        "button.primary",
        { onclick: () => download(blob, name) },
        `Download ${name}`,
      );
      return [format === "svg" ? picture(source) : copyableCode(source), el("div.row", {}, button)];
    });
  }

  function choose(format) {
    rememberInQuery({ format });
    show(format);
  }

  const asked = currentQuery().get("format");
  const first = FORMATS.has(asked) ? asked : "text";
  show(first);
  const choices = [...FORMATS].map(([format, { name }]) => [format, name]);
  return [
    el("div.row", {}, switcher("Format", choices, first, choose)),
    preview.element,
    curl.element,
  ];
}
