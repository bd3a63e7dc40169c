import pytest

from workflows.rules.errors import Invalid
from workflows.rules.event_text import Right, parse_event


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "not a kind of event"),
        ("$JOB:ADDD,,Top,A", r"Did you mean '\$JOB:ADD'"),
        ("$JOB:ADD,,Top", "too few fields"),
        ("$JOB:HOLD,,Top,A,B", "too many fields"),
        ("$JOB:HOLD,,,A", "workflow is blank"),
        ("$JOB:HOLD,12/25/2026,Top,A", "not a date"),
        ('$JOB:HOLD,,"Top,A', "double quote"),
        ("$JOB:HOLD,,Top,A\n$JOB:HOLD,,Top,B", "one line"),
        ("$SCHEDULE:BUILD,,Top,,maybe", "Y or N"),
        ("$SCHEDULE:BUILD,,Top,,N,REGION", "does not set a property"),
        ("$RESOURCE:SET,db,-1", "number of units"),
        ("$PROPERTY:SET,A,\0", "NUL"),
        pytest.param("$PROPERTY:SET,A," + "x" * 10_000, "limited to", id="long"),
    ],
)
def test_a_malformed_event_says_why(text, why):
    with pytest.raises(Invalid, match=why):
        parse_event(text)


def test_a_field_may_be_quoted():
    assert parse_event('$job:hold, current, "Sales, ""EU""", A').fields["workflow"] == 'Sales, "EU"'


def test_what_a_token_stands_for_stays_one_value():
    event = parse_event("$JOB:ADD,,Top,[[X]],,NOTE=[[X]]").filled({"X": "a,b;C=[[X]]"})
    assert (event.fields["job"], event.properties) == ("a,b;C=[[X]]", {"NOTE": "a,b;C=[[X]]"})


@pytest.mark.parametrize(("tokens", "why"), [({}, "has no value"), ({"N": "many"}, "number of units")])
def test_a_field_with_a_token_is_checked_once_filled(tokens, why):
    event = parse_event("$RESOURCE:SET,db,[[N]]")
    with pytest.raises(Invalid, match=why):
        event.filled(tokens)


def test_changing_the_environment_is_a_right_of_its_own():
    assert parse_event("$RESOURCE:SET,db,1").right is Right.CONFIGURE
    assert parse_event("$JOB:KILL,,Top,A").right is Right.OPERATE
