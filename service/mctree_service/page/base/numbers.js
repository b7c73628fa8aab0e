// Reads a number that was typed. A browser's own number field drops a decimal comma in silence.

const PLAIN = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const GROUPED_OR_DECIMAL = /^[+-]?[1-9]\d{0,2},\d{3}$/;

// Multiplying by 100 or dividing leaves digits that nobody typed: 0.57 gives 56.99999999999999.
const tidy = (x) => Number(x.toPrecision(15));

export const PERCENTAGE = { percent: true, min: 0, max: 100 };

export const asPercent = (share) => String(tidy(100 * share));

function parse(digits, whole) {
  if (GROUPED_OR_DECIMAL.test(digits) && !whole) {
    const problem = `Write ${digits.replace(",", "")} or ${digits.replace(",", ".")}.`;
    return { problem, isAmbiguous: true };
  }
  if (GROUPED.test(digits)) return { number: Number(digits.replaceAll(",", "")) };
  const number = PLAIN.test(digits) ? Number(digits.replace(",", ".")) : Number.NaN;
  return Number.isFinite(number) ? { number } : { problem: "This is not a number." };
}

/**
 * Gives `{value, reading}`, `{problem}`, or `{}` for an empty text. `reading` spells the number as
 * it was understood. With `percent`, the text and its bounds are percentages and `value` a share.
 */
export function readNumber(text = "", { whole, percent, min = -Infinity, max = Infinity } = {}) {
  const typed = text.replaceAll(/\s/g, "").replace("−", "-");
  if (!typed) return {};
  const { number, ...doubt } = parse(typed.replace(/%$/, ""), whole);
  if (doubt.problem) return doubt;
  const amount = typed.endsWith("%") && !percent ? tidy(number / 100) : number;
  if (whole && !Number.isInteger(amount)) return { problem: "Give a whole number." };
  if (amount < min) return { problem: `Give at least ${min}.` };
  if (amount > max) return { problem: `Give at most ${max}.` };
  return { value: percent ? tidy(amount / 100) : amount, reading: String(amount) };
}
