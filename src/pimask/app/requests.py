"""What happens before a request leaves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pimask.app.calls import Context, Learn, Summary
from pimask.app.conversation import Conversation
from pimask.core.edits import Pair
from pimask.core.fault import Fault, Problem
from pimask.core.finding.scan import Unscannable
from pimask.core.policy import Policy
from pimask.disk.audit import AuditLog
from pimask.ui.protecter_wording import say
from pimask.ui.screen import Flow, choose
from pimask.ui.text import short_path

MAX_MIB = 64
MAX_DEPTH = 100

_GUIDANCE = (
    "Some values in this conversation, such as credentials, names and addresses, are stand-ins for private data. "
    "They work as they are in tools and files. Pass each on whole and exactly as written, "
    "and draw no conclusion from its characters."
)
_UNGATED = Problem("REQUEST_UNGATED", "request")
_NO_ATTACHMENT = "[An attachment was left out here, because the user's settings keep attachments from the model.]"


def context(conversation: Conversation, call: Context) -> Flow[dict[str, Any]]:
    cache = conversation.cache
    cache.hold({number: (text, masked) for number, text, masked in call.new}, call.drop)
    _check_limits(conversation, call)
    policy = yield from _confirmed_policy(conversation)
    answer: dict[str, Any] = {"enabled": conversation.enabled}
    if conversation.enabled:
        answer["refused"] = yield from _refused_attachments(conversation, policy, call.attachments)
        if answer["refused"] and call.ungated is not None:
            raise Fault(_UNGATED)
        answer |= _mask(conversation, conversation.policy(), call)
    if conversation.blocked:
        conversation.blocked = False
        conversation.show_status()
    return answer | {"idle": conversation.masker.restorer.idle}


def learn(conversation: Conversation, call: Learn) -> None:
    """Finds again the values that a summary holds without their context, when the session's own record is lost."""
    conversation.policy()
    masker = conversation.masker
    for text in call.texts:
        conversation.checkpoint()
        try:
            masker.learn([masker.scan(text, checkpoint=conversation.checkpoint)])
        except Unscannable as failure:
            conversation.warn(failure.problem)
    if call.summaries:
        pairs = [pair for pair in masker.ledger.by_value.values() if not pair.follow]
        unfollowed = {pair.value: [masker.rule(key) for key in pair.rules] for pair in pairs}
        for summary in call.summaries:
            masker.follow_phrase(summary, unfollowed)
    conversation.save()


def _check_limits(conversation: Conversation, call: Context) -> None:
    if not conversation.start.gate:
        raise Fault(Problem("GUARD_UNAVAILABLE", "initialization"))
    if call.size > MAX_MIB << 20:
        raise Fault(Problem("REQUEST_SIZE", "request", hint=str(MAX_MIB)))
    if call.depth > MAX_DEPTH:
        raise Fault(Problem("REQUEST_DEPTH", "request", hint=str(MAX_DEPTH)))


def _mask(conversation: Conversation, policy: Policy, call: Context) -> dict[str, Any]:
    cache = conversation.cache
    conversation.family.take(conversation.masker)
    guidance = _guidance(conversation, policy)
    masked = cache.mask(conversation.checkpoint)
    texts = cache.texts

    def pairs_in(numbers: Sequence[int]) -> list[Pair]:
        return [pair for number in numbers for edit in texts[number].edits or () for pair in edit.pairs]

    if missing := [problem for number in call.whole if (problem := texts[number].withheld)]:
        raise Fault(missing[0])
    if call.ungated and any(texts[number].edits or texts[number].withheld for number in call.ungated):
        conversation.save()
        raise Fault(_UNGATED)
    if policy.audit_log:
        pairs = pairs_in([*masked, *call.fresh])
        if pairs or call.masked:
            AuditLog(conversation.places, policy.audit_log, conversation.machine_key).append(call.provider, pairs)
    for problem in dict.fromkeys(problem for number in masked if (problem := texts[number].withheld)):
        conversation.warn(problem, heading="withheld")
        conversation.last_block = (problem,)
    conversation.uncounted += (texts[number].edits or [] for number in call.fresh)
    conversation.save()
    cache.delivered(masked)
    changed = [(number, None if text == texts[number].source else text) for number, text in masked.items()]
    return {"masked": changed, "guidance": guidance, "leftOut": _NO_ATTACHMENT}


def _guidance(conversation: Conversation, policy: Policy) -> str:
    if not policy.guidance:
        return ""
    disclosed = [rule.literal for rule in policy.rules if rule.disclose and rule.enabled and rule.literal]
    listed = [masked for literal in disclosed if (masked := conversation.masker.mask(literal)) != literal]
    return _GUIDANCE + "".join(["\nThese are among them:" * bool(listed), *(f"\n- {text}" for text in listed)])


def _confirmed_policy(conversation: Conversation) -> Flow[Policy]:
    for pending in conversation.policy().unconfirmed:
        source, declined = pending.source, conversation.choices.declined
        if source.digest in declined:
            continue
        name, asks = short_path(source.path, conversation.places.cwd), ", ".join(pending.asks)
        question = f"This project's config can weaken masking.\nFile: {name}\nIt sets: {asks}\nDo you trust it?"
        answer = yield from choose(question, ["Yes, until the file changes", "No, only add its rules"])
        if answer == 0:
            conversation.trust.confirm(source)
            conversation.refresh()
        else:
            declined[source.digest] = answer == 1
            message = (
                f"pimask ignores these in {name}: {asks}. To confirm the file, run /masking-reload or `pimask trust`."
            )
            conversation.screen.notify(message, "warning")
    return conversation.policy()


def _permission(conversation: Conversation, question: str, count: int = 0) -> Flow[int | None]:
    """0 is for this once, and 1 for the session."""
    answers = [say(answer, conversation.language) for answer in ("once", "for the session", "no")]
    return choose(say(question, conversation.language, count=count), answers)


def _refused_attachments(conversation: Conversation, policy: Policy, attachments: list[str]) -> Flow[list[str]]:
    choices = conversation.choices
    if policy.attachments == "allow" or (policy.attachments == "ask" and choices.all_attachments):
        return []
    if new := [name for name in dict.fromkeys(attachments) if name not in choices.attachments]:
        answer = (yield from _permission(conversation, "attach?", len(new))) if policy.attachments == "ask" else None
        choices.all_attachments = answer == 1
        choices.attachments |= dict.fromkeys(new, answer in (0, 1))
        if answer not in (0, 1):
            conversation.screen.notify(say("left out", conversation.language, count=len(new)), "warning")
    return [name for name in attachments if policy.attachments == "deny" or not choices.attachments[name]]


def summary(conversation: Conversation, call: Summary) -> Flow[dict[str, Any]]:
    """Whether Pi may have the conversation summarised."""
    setting, choices = conversation.policy().compaction, conversation.choices
    allowed = call.kind == "tree" or setting != "off"
    asking = setting == "ask" and not choices.compaction and conversation.start.mode in ("tui", "rpc")
    if call.kind == "compaction" and asking:
        answer = yield from _permission(conversation, "compact?")
        allowed, choices.compaction = answer in (0, 1), answer == 1
    elif not allowed:
        conversation.screen.notify(say("no compaction", conversation.language), "warning")
    return {"allowed": allowed}
