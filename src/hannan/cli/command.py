"""How every command reads its options, and lists them in its help."""

from typing import Any

from typer.core import TyperCommand

from hannan.errors import InputError

SUBJECTS = {
    "Columns": "target forecast expert feature category weight ignore context model value",
    "Time and series": "time known-at horizon delay round by pool id",
    "What is forecast": "loss quantile interval pmf order class",
    "Ranking": "baseline metric per history season",
    "Outputs": "out weights report json fail-on-alarm",
    "Planning": "future sums",
    "A daily job": "state window withdraw allow-jump dry-run",
    "Hubs": "hub-out whole reporting-lag",
    "The rule": "rule prior rate share penalty gradient restart-at draw",
    "The audit": "switches segment seed",
    "Reading files": "sheet missing date-order decimal",
    "Large tables": "parts scheduler scratch",
}


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second value for a single option, which would otherwise silently win."""
        given = [argument.partition("=")[0] for argument in args]
        for option in self.params:
            if not option.multiple and given.count(option.opts[0]) > 1 and option.opts[0][0] == "-":
                raise InputError(f"{option.opts[0]} is given more than once, and takes one value")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Group them by subject. Typer's own panels need Rich, which is slow to import."""
        left = {each.opts[0]: each.get_help_record(ctx) for each in self.get_params(ctx)}
        sections = {"Arguments": [left.pop(name) for name in [*left] if name[0] != "-"]}
        for subject, names in SUBJECTS.items():
            sections[subject] = [left.pop(f"--{n}") for n in names.split() if f"--{n}" in left]
        grouped = any(sections[subject] for subject in SUBJECTS)
        sections["Other options" if grouped else "Options"] = [*left.values()]
        for subject, lines in sections.items():
            if lines:
                with formatter.section(subject):
                    formatter.write_dl(lines)
