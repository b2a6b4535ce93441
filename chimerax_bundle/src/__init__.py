"""PhiSiCal for ChimeraX. All but a watch on coloured structures loads on first use."""

from typing import Any

from chimerax.core.toolshed import BundleAPI


class _API(BundleAPI):
    api_version = 1

    @staticmethod
    def initialize(session: Any, bundle_info: Any) -> None:
        from .succession import succession_of

        def resume(live: bool) -> None:
            from .viewer import viewer_of

            viewer_of(session).resume(live)

        succession_of(session).on_return.append(resume)
        if session.ui.is_gui:
            from .wheel import add_mode

            add_mode(session)

    @staticmethod
    def finish(session: Any, bundle_info: Any) -> None:
        from .succession import succession_of

        succession_of(session).stop()
        succession_of.cache_clear()
        if session.ui.is_gui:
            from .wheel import remove_mode

            remove_mode(session)

    @staticmethod
    def register_command(bundle_info: Any, command_info: Any, logger: Any) -> None:
        from .commands import register_command

        register_command(command_info.name, logger)

    @staticmethod
    def register_selector(bundle_info: Any, selector_info: Any, logger: Any) -> None:
        from .attributes import register_selector

        register_selector(selector_info.name, selector_info.synopsis, logger)

    @staticmethod
    def start_tool(session: Any, bundle_info: Any, tool_info: Any) -> Any:
        from .tool import show_tool
        from .viewer import viewer_of

        return show_tool(session, viewer_of(session).inspector)

    @staticmethod
    def run_provider(session: Any, name: str, manager: Any, **_: Any) -> None:
        from .commands import press_button

        press_button(session, name)


bundle_api = _API()
