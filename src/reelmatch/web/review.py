"""Scans and verdicts, which keep the board up to date. The library judges and moves."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.library import Library
from reelmatch.collection.records import Member, Plan, Quarantined, Verdict
from reelmatch.errors import ReelmatchError
from reelmatch.records import Problem
from reelmatch.video.files import absolute
from reelmatch.web.board import Board, Case, Scan, Status
from reelmatch.web.folders import Folders


class Review:
    """Any thread may read the `board`. Verdicts must come one at a time."""

    def __init__(self, library: Library, folders: Folders) -> None:
        self._library, self._folders, self.board = library, folders, Board()

    def scan(self, paths: Sequence[Path], thorough: bool, listener: Listener) -> Scan:
        videos = self._folders.videos(paths, listener)
        found = self._library.dupes(videos, thorough=thorough, listener=listener)
        scan = Scan(tuple(map(str, paths)), thorough, found.tally.videos, len(found.groups))
        self.board = Board(scan, found.groups)
        self._note_moves()  # verdicts go on while a scan runs
        return scan

    def keep(self, path: Path, withdraw: bool, listener: Listener) -> None:
        """Judge the other files of its group against this one."""
        board, name = self.board, str(absolute(path))
        if name not in board.homes:
            raise ReelmatchError(f"{path}: it is in no group of the latest scan")
        case = replace(board.cases[board.homes[name]], kept=None if withdraw else name)
        self._judge_again(board, case, listener)

    def dismiss(self, first: Path, second: Path, withdraw: bool, listener: Listener) -> None:
        self._library.dismiss(first, second, withdraw=withdraw)
        board = self.board
        a, b = sorted(str(absolute(path)) for path in (first, second))
        if a in board.homes and board.homes[a] == board.homes.get(b):
            case = board.cases[board.homes[a]]
            others = tuple(pair for pair in case.dismissed if pair != (a, b))
            dismissed = others if withdraw else (*others, (a, b))
            self._judge_again(board, replace(case, dismissed=dismissed), listener)

    def quarantine(
        self, paths: Sequence[Path], keeper: Path, reviewed: bool, listener: Listener
    ) -> list[Quarantined]:
        """Unless a person has `reviewed` them, only files that `clean` itself would move."""
        names = {str(absolute(path)) for path in paths}
        if reviewed:
            plan = self._library.plan_reviewed(keeper, paths, listener=listener)
            return self._carry_out(plan, listener)
        return self._clean(names, [keeper, *paths], [keeper], listener)

    def clean(self, listener: Listener) -> list[Quarantined]:
        """Quarantine all that the scan shows as redundant, and that a full check confirms."""
        cases = self.board.select(status=Status.REDUNDANT)
        present = [member for case in cases for member in self._present(case)]
        names = {member.path for member in present if member.verdict is Verdict.REDUNDANT}
        # The copies that were shown as kept stay, even if the full check would prefer others.
        keepers = {member.keeper for member in present if member.path in names} - names
        kept = [Path(member.path) for member in present if member.path in keepers]
        return self._clean(names, [*kept, *map(Path, sorted(names))], kept, listener)

    def quarantined(self) -> list[Quarantined]:
        """Oldest first. The library also knows of cleans in folders that are not served."""
        return [f for f in self._library.quarantined() if self._folders.hold(Path(f.place))]

    def undo(self, every: bool, listener: Listener) -> list[Quarantined]:
        held = self.quarantined()
        folders = {Path(f.path).parent for f in held if every or f.clean == held[-1].clean}
        if not folders:  # given none, the library would undo a clean wherever it was
            return []
        try:
            return self._library.undo(sorted(folders), every=every, listener=listener)
        finally:
            self._note_moves()

    def _clean(
        self, names: set[str], paths: list[Path], kept: list[Path], listener: Listener
    ) -> list[Quarantined]:
        board = self.board
        plan = self._library.plan(paths, thorough=board.thorough, keep=kept, listener=listener)
        doubts = {member.path: member for member in plan.review if member.path in names}
        removals = tuple(removal for removal in plan.removals if removal.path in names)
        for name in sorted(names - {removal.path for removal in removals}):
            cause = doubts[name].reason if name in doubts else "it is no copy of the kept file"
            listener.on_problem(Problem(name, f"left in place: {cause}"))
        for number in {board.homes[name] for name in doubts if name in board.homes}:
            members = board.cases[number].group.members
            board.update(board.cases[number], [doubts.get(m.path, m) for m in members])
        return self._carry_out(Plan(removals, ()), listener)

    def _carry_out(self, plan: Plan, listener: Listener) -> list[Quarantined]:
        try:
            return self._library.clean(plan, listener=listener)
        finally:  # a cancelled clean has moved some files too
            self._note_moves()

    def _note_moves(self) -> None:
        board, places = self.board, {file.path: file.place for file in self.quarantined()}
        for case in list(board.cases.values()):
            members = case.group.members
            held = {m.path: places[m.path] for m in members if m.path in places}
            held = {path: place for path, place in held.items() if not os.path.lexists(path)}
            if held != case.held:
                board.update(replace(case, held=held), members)

    def _judge_again(self, board: Board, case: Case, listener: Listener) -> None:
        present = [member.path for member in self._present(case)]
        keep = [case.kept] if case.kept and case.kept in present else []
        found = self._library.dupes(present, thorough=board.thorough, keep=keep, listener=listener)
        judged = {member.path: member for group in found.groups for member in group.members}
        apart = {path for pair in case.dismissed for path in pair}

        def verdict(member: Member) -> Member:
            if member.path in judged or member.path in case.held:
                return judged.get(member.path, member)
            reason = "marked as no duplicate" if member.path in apart else "no copy of it is left"
            return replace(member, verdict=Verdict.KEEP, reason=reason, keeper=None)

        board.update(case, [verdict(member) for member in case.group.members])

    def _present(self, case: Case) -> list[Member]:
        """A file may have been moved, or swapped for a link, since the scan."""
        paths = [(member, Path(member.path)) for member in case.group.members]
        return [member for member, path in paths if path.exists() and self._folders.hold(path)]
