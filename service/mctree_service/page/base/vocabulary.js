// The service's own names for outcomes, metrics, methods and exports, loaded before any view.

import { get } from "./api.js";

export const vocabulary = {};

export const loadVocabulary = async () => Object.assign(vocabulary, await get("/vocabulary"));

const SCORE = { name: "score", title: "Score", format: "decimals", higher_is_better: true };

export const metricNamed = (name) => [...vocabulary.metrics, SCORE].find((m) => m.name === name);

export const methodNamed = (name) => vocabulary.methods.find((method) => method.name === name);

export const objectiveNamed = (name) => vocabulary.objectives.find((o) => o.name === name);

export const outcomeNamed = (name) => vocabulary.outcomes.find((o) => o.name === name);

/** The names of the metrics that any of these sets of figures has. */
export const metricsOf = (...sets) =>
  vocabulary.metrics
    .map(({ name }) => name)
    .filter((name) => sets.some((figures) => Number.isFinite(figures[name])));
