// Everything about one tree, under tabs.

import { counted, cutOffs, rounded } from "../base/format.js";
import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { askedAmong, path, remember } from "../base/state.js";
import { Switcher } from "../controls/fields.js";
import { Card, Facts } from "../controls/layout.js";
import { Warnings } from "../controls/notices.js";
import { CheckTab } from "./check.js";
import { TreeTab } from "./drawing.js";
import { ExportTab } from "./export.js";
import { LeavesTab, leafPanels, tabTitle } from "./panels.js";
import { PredictTab } from "./predict.js";
import { PublishTab } from "./publish.js";
import { QualityTab } from "./quality.js";
import { ReportButton } from "./report.js";
import { RulesTab } from "./rules.js";

/** `route` is where the API has the tree: among a job's trees, or among a model's versions. */
export function TreePanel({ title, actions, publishable, children, ...about }) {
  const { tree, route, job } = about;
  const panels = leafPanels(tree.panels);
  const tabs = {
    tree: ["Tree", TreeTab],
    rules: ["Rules", RulesTab],
    quality: ["Quality", QualityTab],
    ...(panels.length && { [tabTitle(panels).toLowerCase()]: [tabTitle(panels), LeavesTab] }),
    check: ["Check", CheckTab],
    predict: ["Predict", PredictTab],
    ...(publishable && may("publish") && { publish: ["Publish", PublishTab] }),
    export: ["Export", ExportTab],
  };
  const tab = askedAmong("tab", Object.keys(tabs));
  const facts = [
    `at most ${counted(tree.depth, "question")}`,
    counted(tree.features.length, "feature"),
    tree.max_feature_cost > 0 && `feature cost up to ${rounded(tree.max_feature_cost)}`,
    tree.horizon && `a horizon of ${tree.horizon}`,
    tree.threshold !== null && `cut-off at a risk of ${cutOffs(tree.threshold)}`,
    job &&
      tree.origin === "user" &&
      tree.parent_id &&
      html`<a href=${path`#/trees/${tree.parent_id}`}>its parent</a>`,
    tree.note && `“${tree.note}”`,
  ];
  return html`
    <${Card}>
      <div class="spread">
        <div><h2>${title}</h2><${Facts} facts=${facts} /></div>
        <div class="row">${actions}<${ReportButton} route=${route}>Report<//></div>
      </div>
      ${children}
      <${Warnings} name="tree-warnings" notices=${tree.warnings} />
      <${Switcher} label="Tab" look="tabs" value=${tab} onChange=${(tab) => remember({ tab })}
        choices=${Object.entries(tabs).map(([name, [text]]) => [name, text])} />
      <div class="stack tab-content"><${tabs[tab][1]} ...${about} /></div>
    <//>`;
}
