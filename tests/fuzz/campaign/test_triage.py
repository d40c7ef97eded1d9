from refinterp_fuzz.campaign.records import Known
from refinterp_fuzz.campaign.store import open_store
from refinterp_fuzz.campaign.triage import Purpose, Triage

from tests.fuzz.campaign.samples import evidence, find, record, refused, wrong


def take(triage, *, closing=False):
    return triage.next_task([], may_reduce=True, closing=closing)


def test_a_flood_of_one_kind_of_hit_does_not_starve_a_rare_one(tmp_path):
    with open_store(tmp_path) as store:
        record(store, wrong("view", at="rare"), *[wrong("reduction", at="common")] * 30)
        triage = Triage(store)
        assert {take(triage).subject.signature.pass_ for _ in range(2)} == {"common", "rare"}


def test_nothing_that_is_known_is_reduced_in_a_short_run(tmp_path):
    with open_store(tmp_path) as store:
        store.use_known(Known((("row", wrong("view")), ("other", refused("no registers")))))
        for signature in (wrong("view", "gather"), refused("no registers")):
            find(store, signature, evidence(signature, settled=False))
            record(store, signature)
        triage = Triage(store)
        triage.charge(None, 400.0)
        assert take(triage) is take(triage, closing=True) is None
        triage.charge(None, 400.0)
        assert take(triage).purpose is Purpose.AUDIT


def test_too_many_waiting_hits_come_before_new_cases_whatever_the_share(tmp_path):
    with open_store(tmp_path) as store:
        triage = Triage(store)
        triage.charge(Purpose.SORT, 1000.0)
        record(store, *[wrong("view")] * 200)
        assert take(triage) is None
        record(store, *[wrong("view")] * 200)
        assert take(triage).purpose is Purpose.SORT


def test_wrong_results_are_reduced_before_failures_and_presumed_repeats(tmp_path):
    with open_store(tmp_path) as store:
        find(store, wrong("view"), evidence(wrong("view")))
        find(store, refused("no registers"), evidence(refused("no registers"), settled=False))
        record(store, wrong("view", "gather"), wrong("reduction"))
        triage = Triage(store)
        triage.charge(None, 1000.0)
        assert [take(triage).purpose for _ in range(3)] == [Purpose.SORT, Purpose.SHRINK, Purpose.AUDIT]
        assert take(triage) is None


def test_reduction_keeps_to_its_share_and_what_is_left_is_still_confirmed(tmp_path):
    with open_store(tmp_path) as store:
        record(store, *(wrong(str(number)) for number in range(200)))
        triage, checking, reducing = Triage(store), 0.0, 0.0
        while checking < 5000:
            task = take(triage)
            triage.charge(task and task.purpose, 50.0)
            checking, reducing = checking + 50.0 * (not task), reducing + 50.0 * bool(task)
        assert 0.3 < reducing / (checking + reducing) < 0.4
        assert triage.next_task([], may_reduce=False, closing=True).purpose is Purpose.CONFIRM
