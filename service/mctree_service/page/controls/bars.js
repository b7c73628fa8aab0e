// Bars that show a share of a whole, or of some work.

import { html } from "../base/libraries.js";

export const ShareBar = ({ share, colour = "var(--accent)" }) =>
  html`<span class="bar"><span style=${{ width: `${100 * share}%`, background: colour }} /></span>`;

/** A figure and its bar, for a table. Scaled to the `most`, it has no track to suggest 100%. */
export const BarFigure = ({ value, most, colour, children }) => html`
  <div class="share ${most ? "scaled" : ""}">
    <span class="numeric">${children}</span>
    <${ShareBar} share=${value / (most || 1)} colour=${colour} />
  </div>`;

/** Without a fraction, the bar only shows that work goes on. */
export const ProgressBar = ({ label, fraction }) =>
  fraction
    ? html`<progress key="known" aria-label=${label} value=${fraction} />`
    : html`<progress key="unknown" aria-label=${label} />`;
