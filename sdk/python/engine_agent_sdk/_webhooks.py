from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from ._errors import WebhookError
from .types import WebhookEvent


def verify_webhook(secret: str, body: bytes | str, headers: Mapping[str, str]) -> WebhookEvent:
    """Checks a delivery's signature and age, and returns its event. `body` must be exactly as it came."""
    try:
        event: WebhookEvent = Webhook(secret).verify(body, dict(headers))
    except WebhookVerificationError as cause:
        raise WebhookError(str(cause)) from cause
    return event
