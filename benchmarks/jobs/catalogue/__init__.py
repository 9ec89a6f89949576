"""The jobs. All data is invented. Those in `copying` can be done without looking at any value's characters."""

from benchmarks.jobs.catalogue import contacts, copying, dates, names, passwords, payments

JOBS = {job.name: job for module in (names, dates, contacts, passwords, payments, copying) for job in module.JOBS}
