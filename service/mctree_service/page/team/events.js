// Who did what, to one model or to anything.

import { counted, moment } from "../base/format.js";
import { html } from "../base/libraries.js";
import { Card, Hint } from "../controls/layout.js";
import { wrappable } from "../controls/names.js";
import { ListTable, useList } from "../controls/tables.js";
import { logInWords } from "../model/log.js";

const ACTIONS = {
  publish: ({ version }) => `Published version ${version}`,
  rollback: ({ version, restores }) => `Rolled back to version ${restores}, as version ${version}`,
  change_note: ({ version }) => `Changed the note of version ${version}`,
  stop: () => "Stopped serving",
  purge: () => "Erased the model",
  change_log: ({ log }) =>
    log ? `Set the log to keep decisions ${logInWords(log)}` : "Stopped logging",
  erase_case: () => "Erased a case from the log",
  add_outcomes: ({ n_sent }) => `Sent ${counted(n_sent, "outcome")}`,
  delete_dataset: () => "Deleted a dataset",
  delete_job: () => "Deleted a job",
  delete_tree: () => "Deleted a tree",
  create_key: ({ role }) => `Added a key with the role ${role}`,
  revoke_key: () => "Revoked a key",
};

export function Events({ model }) {
  const list = useList(
    "events",
    "/events",
    { model: model?.name },
    { again: () => true, everyMs: 5000 },
  );
  const hasKeys = list.value?.items.some(({ key }) => key);
  const columns = [
    { title: "When", cell: ({ at }) => moment(at), brief: true },
    hasKeys && { title: "Key", cell: ({ key }) => key && wrappable(key) },
    { title: "What", cell: ({ action, details }) => wrappable(ACTIONS[action](details)) },
    !model && { title: "Subject", cell: ({ subject }) => wrappable(subject) },
  ];
  const keysHint = html`
    <${Hint}>With <a href="#/team">a key for each person</a>, this also says who did it.<//>`;
  return html`
    <${Card} title="Who did what">
      <${ListTable} label="Events" list=${list} columns=${columns} empty="Nothing yet." />
      ${model && list.value && !hasKeys && keysHint}
    <//>`;
}
