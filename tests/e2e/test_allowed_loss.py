from .support.writes import GENERATION, AllowedLoss, Write, Writes


def test_the_nemesis_excuses_only_what_the_old_data_took_between_the_backup_and_the_switch():
    revisions = {
        "in the backup": 100,
        "after the backup": 101,
        "after the first attempt": 50 * GENERATION,
        "by an old apiserver that went on serving": 102,
        "after the second attempt": 100 * GENERATION,
    }
    writes = Writes()
    for second, (name, revision) in enumerate(revisions.items()):
        writes.acknowledged[name] = Write({}, revision, sent=second, acknowledged=second + 0.5)
    assert writes.required([]) == set(revisions)
    assert writes.required([AllowedLoss(last_kept=100)]) == set(revisions) - {"after the backup"}
