"""The cross-validation frame of Nixtla's libraries: statsforecast, mlforecast, neuralforecast."""

from hannan.tables.roles import Roles
from hannan.tables.table import Table


def nixtla_roles(table: Table) -> Roles:
    """The roles that such a frame implies, and none for any other table.

    Its column of series may have been renamed, and is then the user's to name.
    """
    series, date, cutoff, outcome = map(table.find, ("unique_id", "ds", "cutoff", "y"))
    if date is None or cutoff is None:
        return Roles()
    by = [*filter(None, [series])]
    return Roles(target=outcome, time=cutoff, known_at=date, by=by, alike=by, id=[date])
