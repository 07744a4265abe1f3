from triage.workflows.tasks.matching import match


def test_a_task_for_one_program_gives_the_others_their_turn(kiln, other):
    live = other.store()
    match(kiln.program.pk)
    live.refresh_from_db()
    assert live.finding is not None
