// The libraries that index.html loads. Values in an `html` template stay text, never markup.

const { htm, preact, preactHooks } = globalThis;

export const { d3 } = globalThis;
export const { render } = preact;
export const { useEffect, useErrorBoundary, useId, useLayoutEffect, useMemo, useRef, useState } =
  preactHooks;

export const html = htm.bind(preact.h);
