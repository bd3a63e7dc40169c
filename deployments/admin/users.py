from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.http import HttpRequest

from deployments.access import Policy
from deployments.models import Environment
from deployments.rules.access import ROLES, Right
from deployments.tokens import revoke_token
from deployments.users import add_user, describe_roles, remove_user, reset_password, set_roles
from workflows.admin.document_form import STALE
from workflows.admin.fields import RowsField, choice
from workflows.admin.guarded import GuardedAdmin
from workflows.admin.site import site
from workflows.rules.errors import Refusal


class UserForm(forms.ModelForm):
    refusal: Refusal | None = None

    name = forms.CharField(max_length=150)
    roles = RowsField(
        {
            "role": choice("Role", {role: role.capitalize() for role in ROLES}),
            "environment": forms.ModelChoiceField(
                Environment.objects.all(), label="Environment", required=False, empty_label="All"
            ),
        },
        noun="role",
        help_text="Each role has the rights of those before it. Operators and builders can be limited to one place.",
    )
    new_password = forms.BooleanField(label="Give a new random password", required=False)
    revoked = forms.MultipleChoiceField(
        label="Revoke tokens", required=False, widget=forms.CheckboxSelectMultiple
    )
    opened = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if user := self.instance.pk and self.instance:
            roles = list(user.grants.values("role", "environment"))
            self.initial.update(
                {"name": user.username, "roles": roles, "opened": "; ".join(describe_roles(user))}
            )
            self.fields["name"].disabled = True
            valid = [
                (token.pk, token.label or str(token)) for token in user.tokens.all() if token.state == "valid"
            ]
            cast(forms.MultipleChoiceField, self.fields["revoked"]).choices = valid

    def clean(self) -> dict[str, Any]:
        if self.refusal and self.refusal.code == "name_taken":
            self.add_error("name", "That name is taken. Choose another.")
        elif self.refusal:
            self.add_error(None, self.refusal.message)
        elif self.cleaned_data.get("opened") != self.initial.get("opened", ""):
            self.add_error(None, STALE)
        return self.cleaned_data


@admin.register(User, site=site)
class UserAdmin(GuardedAdmin):
    write_right = Right.ADMINISTER
    form = UserForm
    fields = ["name", "roles", "new_password", "revoked", "opened"]
    list_display = ["username", "held", "last_login"]
    ordering = ["username"]
    search_fields = ["username"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.may_write(request)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        return self.change_view(request, object_id)

    @admin.display(description="Roles")
    def held(self, user: User) -> str:
        return ", ".join(describe_roles(user))

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        actor, typed, password = request.user.get_username(), form.cleaned_data, None
        roles = [(row["role"], row.get("environment")) for row in typed["roles"] if "role" in row]
        if not change:
            added, password = add_user(typed["name"], roles, actor=actor)
            obj.pk = added.pk
            obj.refresh_from_db()
        else:
            set_roles(obj, roles, actor=actor)
            if obj == request.user and not Policy(obj).allows(Right.ADMINISTER):
                raise Refusal("You cannot take away your own Administrator role. Ask another administrator.")
            for token in obj.tokens.filter(pk__in=typed["revoked"]):
                revoke_token(token, actor=actor)
            password = reset_password(obj, actor=actor) if typed["new_password"] else None
        if password:
            messages.warning(request, f"The password of {obj}, shown only now: {password}")

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        if obj == request.user:
            raise Refusal("You cannot remove yourself. Ask another administrator.")
        remove_user(obj, actor=request.user.get_username())
