"""One page's exploring, from its first scroll to its result. This is all that the driver uses."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from hirsel.shared.capture.browser.explorer.explorer import Explorer
from hirsel.shared.capture.browser.explorer.repeats import repeat
from hirsel.shared.capture.browser.explorer.stepper import BoundReached, Stepper
from hirsel.shared.rules.progress import LATELY
from hirsel.shared.rules.steps import Exploration, ExplorePlan, Step


class ExploreSession:
    def __init__(self, stepper: Stepper, plan: ExplorePlan, render_limit: asyncio.Timeout) -> None:
        self.stepper = stepper
        self.result = Exploration(steps=stepper.steps, cuts=stepper.cuts)
        self.seconds = 0.0  # that render_timeout does not count
        self._explorer = Explorer(stepper, plan)
        self._render_limit = render_limit
        self.result.tried = self._explorer.tried

    async def scroll(self) -> bool:
        """Returns whether there was anything to do."""
        if not self.result.bound:
            try:
                async with self._own_clock():
                    return await self._explorer.scroll()
            finally:
                self.stepper.supervisor.end_scrolling()
        return False

    async def use_controls(self) -> bool:
        """Returns whether there were any. The page's cookies are put back, as a choice must not reach other pages."""
        if not await self._explorer.has_controls():
            return False
        # After an endless feed has used up the bounds, the rest of the page still gets its turn.
        self.stepper.renew_bounds()
        result = self.result
        after_scrolling = result.bound, result.unfinished
        async with self._own_clock():
            await self.stepper.save_state()
            await self._explorer.use_controls()
        if result.bound in ("steps", "time") and self._explorer.has_run_dry and not self.stepper.unanswered:
            result.bound, result.unfinished = after_scrolling
        await self.stepper.restore_cookies()
        return True

    async def repeat(self, recorded: Sequence[Step]) -> None:
        self.result = Exploration()
        self.stepper.renew_bounds()
        async with self._own_clock():
            await self.stepper.save_state()
            await repeat(self.stepper, recorded, self.result.steps)

    @asynccontextmanager
    async def _own_clock(self) -> AsyncIterator[None]:
        """Stops the clock of render_timeout, since a long list takes as long as it takes at the host's pace."""
        loop = asyncio.get_running_loop()
        began, due, stepper = loop.time(), self._render_limit.when(), self.stepper
        self._render_limit.reschedule(None)
        try:
            async with asyncio.timeout(stepper.timeout) as stepper.limit:
                yield
        except (BoundReached, TimeoutError) as error:
            self.result.bound = error.bound if isinstance(error, BoundReached) else "time"
            self.result.unfinished = stepper.current if stepper.without_content < LATELY else None
        finally:
            if stepper.unanswered and not self.result.bound:
                self.result.bound, self.result.unfinished = "time", stepper.unanswered
            stepper.limit = None
            self.seconds += (spent := loop.time() - began)
            self._render_limit.reschedule(due and due + spent)
