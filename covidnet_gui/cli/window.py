"""`covidnet [FILE...]`."""

from argparse import Namespace

from covidnet_gui.rendering.qt_platform import check_libraries


def run_command(options: Namespace) -> int:
    check_libraries(options.platform)
    from covidnet_gui.ui.app import run_application, start_application

    manager = start_application(
        model_directory=options.models,
        profile_path=options.profile,
        language=options.language,
        platform=options.platform,
    )
    return run_application(manager, options.files)
