"""A job as the API shows it: its own row, and what it waits for and has found."""

from collections.abc import Sequence

from mctree.model.baseline import baseline_name
from mctree.model.quality.metrics import OBJECTIVES
from mctree.options import outcome_of
from mctree.store.ids import BASELINE_SEQ, tree_id
from mctree.store.records import Job, Status
from mctree_service import shapes
from mctree_service.http.replies import timestamp
from mctree_service.wiring import parts


def show_job(job: Job) -> shapes.JobJson:
    return show_jobs([job])[0]


def show_jobs(jobs: Sequence[Job]) -> list[shapes.JobJson]:
    store = parts().store
    succeeded = [job.id for job in jobs if job.status == "succeeded"]
    validations = store.cross_validations.statuses(succeeded) if succeeded else {}
    compiled = store.workers.compiling() if any(job.status == "queued" for job in jobs) else None
    return [_shown(job, _progress(job, compiled), validations.get(job.id)) for job in jobs]


def _progress(job: Job, compiled: float | None) -> shapes.ProgressJson:
    if job.status == "queued" and compiled is not None:
        return {"phase": "compiling", "fraction": compiled, "iterations": 0}
    phase, fraction, iterations = job.progress
    return {"phase": phase, "fraction": fraction, "iterations": iterations}


def _shown(
    job: Job, progress: shapes.ProgressJson, cross_validation: Status | None
) -> shapes.JobJson:
    seq, best = job.recommended_seq, parts().store.candidates.recommended(job)
    assert job.options.objective is not None, "a job's options are resolved"
    return {
        "id": job.id,
        "name": job.name,
        "status": job.status,
        "cancel_requested": job.cancel_requested,
        "dataset_id": job.dataset_id,
        "dataset_name": job.dataset_name,
        "dataset_overrides": job.dataset_overrides,
        "options": job.options.model_dump(mode="json"),
        "given_options": job.given_options,
        "outcome": outcome_of(job.options.objective),
        "metric": OBJECTIVES[job.options.objective].metric,
        "progress": progress,
        "classes": job.classes,
        "positive_class": best.positive_class if best else job.options.positive_class,
        "n_candidates": job.n_candidates,
        "recommended_tree_id": None if seq is None else tree_id(job.id, seq),
        "recommended": {"n_leaves": best.n_leaves, "metrics": best.metrics} if best else None,
        "baseline_tree_id": tree_id(job.id, BASELINE_SEQ) if job.has_baseline else None,
        "baseline_name": _baseline_name(job),
        "cross_validation": cross_validation,
        "stop_reason": job.stop_reason,
        "attempts": job.attempts,
        "split": job.split,
        "software_version": job.software_version,
        "warnings": job.warnings,
        "error": job.error,
        "created_by": job.created_by,
        "created_at": timestamp(job.created_at),
        "started_at": timestamp(job.started_at),
        "finished_at": timestamp(job.finished_at),
    }


def _baseline_name(job: Job) -> str:
    """Release 0.1.0 had one baseline for every objective."""
    objective = None if job.software_version == "0.1.0" else job.options.objective
    return baseline_name(job.options.method, objective)
