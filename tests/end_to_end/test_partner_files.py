from config.bundled import bundled
from tests.support.waiting import wait_until


def test_each_arriving_file_gets_a_run_and_a_bad_one_stops_no_other(embedded):
    folder = embedded.folder / "partner [1]"
    (folder / "in").mkdir(parents=True)
    (folder / "in/bad.csv").write_text("1001,lots\n")
    (folder / "in/caf\udce9.csv").write_text("1003,2.00\n")
    (folder / "in/good $(one).csv").write_text("1001,12.50\r\n")
    # Until the next day, so that the test does not depend on the hour.
    example = (bundled("examples") / "partner-files.yaml").read_text().replace("23:55", "47:55")

    def arrived(name):
        return sorted(path.name.partition("-")[2] for path in (folder / name).glob("*"))

    run = embedded.start("run", embedded.write("files.yaml", example), "--set", f"FOLDER={folder}")
    run.wait_for(lambda: arrived("loaded") and len(arrived("rejected")) == 2, "the first three files")
    (folder / "in/later.csv").write_text("1002,7.00\n")
    wait_until(lambda: len(arrived("loaded")) == 2, "the later file")

    assert arrived("loaded") == ["good $(one).csv", "later.csv"]
    assert arrived("rejected") == ["bad.csv", "caf\udce9.csv"]
    children = [run for run in embedded.json("runs", "list", "--nested") if run["workflow"] == "LoadFile"]
    assert [child["status"] for child in children].count("FAILED") == 1
