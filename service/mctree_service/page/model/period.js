// The days whose decisions are looked at.

import { html } from "../base/libraries.js";
import { asked, remember } from "../base/state.js";
import { TextField } from "../controls/fields.js";

// While its year is typed, a date passes through 0002, 0020 and 0202.
const askedDay = (name) => (/^[1-9]/.test(asked(name) ?? "") ? asked(name) : undefined);

export const askedPeriod = () => ({ since: askedDay("since"), until: askedDay("until") });

export const PeriodFields = () =>
  Object.entries({ since: "First day (UTC)", until: "Last day (UTC)" }).map(
    ([name, label]) => html`
      <${TextField} label=${label} type="date" max="9999-12-31" value=${asked(name) ?? ""}
        onChange=${(day) => remember({ [name]: day })} />`,
  );
