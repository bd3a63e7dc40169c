from config.bundled import bundled


def test_the_ticket_example_answers_what_it_can_and_routes_the_rest(installation):
    installation.serve("up")
    run = installation.json("run", bundled("examples") / "tickets.yaml")

    answers = next(job for job in run["jobs"] if job["name"] == "Answer")["messages"]
    assert [answer["results"] for answer in answers] == [[{"answered": 101}], [{"answered": 104}]]
    assert '"TICKET": 103' in installation.run("jobs", "logs", "AnswerTickets\\Escalate").stdout
