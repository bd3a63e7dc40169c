from django.urls import include, path

from engine.dashboard.pulse import pulse

app_name = "dashboard"
urlpatterns = [
    path("pulse/", pulse, name="pulse"),
    path("", include("engine.dashboard.overview.urls")),
    path("", include("engine.dashboard.run.urls")),
    path("", include("engine.dashboard.reports.urls")),
]
