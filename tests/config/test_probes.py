from django.db.migrations.recorder import MigrationRecorder


def test_health_does_not_depend_on_the_database(client):
    assert client.get("/healthz").status_code == 200


def test_a_migrated_database_is_ready(client, db):
    assert client.get("/readyz").status_code == 200


def test_a_database_that_lacks_a_migration_is_not_ready(client, db):
    MigrationRecorder.Migration.objects.filter(app="auth").latest("id").delete()

    response = client.get("/readyz")

    assert (response.status_code, response.text) == (503, "the database is not migrated\n")
