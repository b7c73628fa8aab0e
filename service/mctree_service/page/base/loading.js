// Hooks for work that takes time: what a view loads, and what a user sets going.

import { get } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./libraries.js";

const POLL_MS = 500;

/** A restart or a busy spell of the service passes; a deleted job or a refused key does not. */
const mayPass = ({ status }) => status === 0 || status === 429 || status >= 500;

/**
 * Gives `{value, error, busy, reload}` for `load()`, which runs whenever `key` changes, unless
 * to null. The last value stays until the next one comes, and only the latest request lands.
 * It runs again every `everyMs` for as long as `again(value)` holds.
 */
export function useLoaded(key, load, { again, everyMs = POLL_MS } = {}) {
  const [state, setState] = useState({});
  const [turn, setTurn] = useState(0);
  const wanted = JSON.stringify(key ?? null);

  useLayoutEffect(() => {
    if (wanted === "null") return setState({});
    let isLatest = true;
    let timer;

    async function run(polled) {
      const outcome = await load().then(
        (value) => ({ value }),
        (error) => ({ error, value: mayPass(error) ? polled : undefined }),
      );
      if (!isLatest) return;
      setState({ ...outcome, wanted, turn });
      if (outcome.value && again?.(outcome.value)) timer = setTimeout(run, everyMs, outcome.value);
    }

    run();
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [wanted, turn]);

  const reload = () => setTurn((last) => last + 1);
  if (wanted === "null") return { reload };
  const busy = state.wanted !== wanted || state.turn !== turn;
  return { value: state.value, error: busy ? undefined : state.error, busy, reload };
}

export const useFetched = (route, polling) => useLoaded(route, () => get(route), polling);

/**
 * Gives `{run, busy, error, dismiss}`. `work` runs once at a time. `then(result)` follows unless
 * the user has moved on, so that slow work never pulls them from another view.
 */
export function useAction(work, then) {
  const [state, setState] = useState({});
  const isShown = useRef(true);
  const isRunning = useRef(false);
  useLayoutEffect(
    () => () => {
      isShown.current = false;
    },
    [],
  );

  async function run(...values) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    try {
      const result = await work(...values);
      setState({});
      if (isShown.current) then?.(result);
    } catch (error) {
      setState({ error });
    } finally {
      isRunning.current = false;
    }
  }

  return { ...state, run, dismiss: () => state.error && setState({}) };
}
