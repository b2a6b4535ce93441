import inspect
import re

import pytest

from phisical_core import viewer
from phisical_core.mixtures import DEFAULT_STEP
from phisical_core.viewer import COMMANDS, ValueType


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_command_agrees_with_its_action_and_its_help(command):
    passed = {each.name for each in command.arguments if each.type not in (ValueType.STATE, ValueType.STATES)}
    assert set(list(inspect.signature(command.load_action()).parameters)[1:]) == passed
    texts = " ".join([command.help, *(each.help for each in command.arguments)])
    assert set(re.findall(r"`(\w+)`", texts)) <= set(COMMANDS)
    for argument in command.arguments:
        words = argument.words()
        assert argument.type is not ValueType.CHOICE or [word for word in words if word in argument.help] == words != []


def test_the_default_step_is_the_cores():
    assert COMMANDS["color"].arguments_in("pymol")["step"].default == DEFAULT_STEP


def test_every_export_is_found():
    assert all(hasattr(viewer, name) for name in viewer.__all__)
