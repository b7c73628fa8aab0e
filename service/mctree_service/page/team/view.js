// The team: its keys, for whoever manages them, and what was done with them.

import { may } from "../base/key.js";
import { html } from "../base/libraries.js";
import { Heading } from "../controls/layout.js";
import { Events } from "./events.js";
import { Keys } from "./keys.js";

export const TeamView = () => html`
  <${Heading} title="Team" />
  ${may("keys") && html`<${Keys} />`}
  <${Events} />`;
