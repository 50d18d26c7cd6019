"""The groups whose subcommands come from several modules."""

from hirsel.cli.commands import access, inputs, job, login, solver, steer, takedown

of_jobs, of_access, of_logins = job.app, access.app, login.app

steer.add_to(of_jobs)
of_jobs.command()(inputs.inputs)
takedown.add_to(of_access)
of_logins.add_typer(solver.app, name="solver")
