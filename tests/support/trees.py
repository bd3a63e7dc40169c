"""Walking the JSON of a run."""


def all_runs(run):
    yield run
    for job in run["jobs"]:
        for nested in job["nested_runs"]:
            yield from all_runs(nested)


def all_jobs(run):
    return [job for each in all_runs(run) for job in each["jobs"]]


def job_named(run, name):
    [job] = [job for job in all_jobs(run) if job["name"] == name]
    return job
