// Ask a tree about one case, or about a file of them.

import { post, request } from "../base/api.js";
import { actionForm, asyncSlot, field, folded, hint } from "../base/controls.js";
import { curlSnippet } from "../base/curl.js";
import { download, el } from "../base/dom.js";
import { fileForm } from "../data/upload.js";
import { caseFields } from "./case-fields.js";
import { treeDrawing } from "./drawing.js";
import { explanationOf } from "./explanation.js";

// The case follows the user from tree to tree. It stays out of the address, which browsers record.
let lastCase = { jobId: null, record: {} };

function wholeFile(route) {
  const chooser = el("input", { type: "file", required: true });

  async function predictFile() {
    const response = await request("POST", route, {
      body: fileForm(chooser.files[0]),
      accept: "text/csv",
    });
    download(await response.blob(), "predictions.csv");
  }

  const help = "You get its rows back as CSV, each with an answer and an explanation.";
  return folded(
    "Predict a whole file",
    actionForm("Download predictions", predictFile, field("Cases", chooser, help)),
  );
}

export function predictTab(tree, route) {
  if (!tree.columns.length)
    return hint("This tree asks no questions, so every case gets the same answer.");
  const fields = caseFields(tree.columns);
  const drawing = treeDrawing(tree);
  const curl = curlSnippet();
  const result = asyncSlot();
  Object.assign(result.element, { ariaLive: "polite", tabIndex: -1 });
  const body = () => ({ records: [fields.read()], counterfactuals: true });

  function predict() {
    const asked = body();
    Object.assign(lastCase.record, asked.records[0]);
    result.element.classList.remove("stale");
    curl.show("POST", route, asked);
    return result.show(async () => {
      let prediction;
      try {
        [prediction] = (await post(route, asked)).predictions;
        return explanationOf(tree, prediction, tryChanges);
      } finally {
        drawing.light(prediction?.leaf_id);
      }
    });
  }

  function tryChanges(values) {
    fields.write(values);
    result.element.focus({ preventScroll: true });
    predict();
  }

  if (lastCase.jobId !== tree.job_id)
    lastCase = { jobId: tree.job_id, record: Object.create(null) };
  fields.write(lastCase.record);
  const form = actionForm("Predict", predict, fields.element);
  form.addEventListener("input", () => {
    result.element.classList.add("stale");
    curl.show("POST", route, body());
  });
  curl.show("POST", route, body());
  result.show(() =>
    el(
      "p.placeholder",
      {},
      "Describe a case to see its answer and the reasons. An empty field counts as missing.",
    ),
  );
  return [
    el("div.halves", {}, form, result.element),
    el("div.extras", {}, wholeFile(route), curl.element),
    drawing.element,
  ];
}
