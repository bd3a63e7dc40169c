from deployments.models.access import Grant, Token
from deployments.models.deployment import Deployment
from deployments.models.environment import Environment

__all__ = ["Deployment", "Environment", "Grant", "Token"]
