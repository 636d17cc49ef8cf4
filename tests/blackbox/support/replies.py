from fakes.provider import Call, Reply

# Needs permission, and does no harm.
RISKY = "rm -rf build"


def bash(*commands):
    return Reply(calls=[Call("bash", {"command": command}) for command in commands])


def call(name, /, **arguments):
    return Reply(calls=[Call(name, arguments)])


def until_exists(name):
    """A command that runs until the test, or another command, creates a file in the workspace."""
    return f"until [ -e {name} ]; do sleep 0.01; done"


def said(request):
    """All the text of a request's messages, without calls and their results."""
    return "\n".join(text for message in request.messages for text in message.texts)


def by_first_message(**scripts):
    """Gives each agent its own replies, chosen by its first message and by how many it has had."""

    def respond(request):
        replies = scripts[request.messages[0].texts[0]]
        return replies[sum(message.role == "assistant" for message in request.messages)]

    return respond


def delegate(*tasks, **arguments):
    return Reply(calls=[Call("delegate", {"task": task, **arguments}) for task in tasks])
