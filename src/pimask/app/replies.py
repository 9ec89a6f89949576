"""Restores what the model says."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pimask.app.calls import MessageEnd, MessageUpdate
from pimask.app.conversation import Conversation
from pimask.core.finding.scan import Unscannable
from pimask.core.restoring.stream import Stream
from pimask.guards.arguments import SHELLS, restore_call
from pimask.ui import panels


def message_update(conversation: Conversation, call: MessageUpdate) -> str:
    streams = conversation.streams
    if call.stream not in streams:
        streams[call.stream] = Stream(conversation.cuts, in_json=call.json)
    text = streams[call.stream].feed(call.delta)
    return text + streams.pop(call.stream).flush() if call.end else text


def message_end(conversation: Conversation, call: MessageEnd) -> list[Any]:
    """Each block's restored content, or None where it is the same."""
    for stream in call.streams:
        conversation.streams.pop(stream, None)
    masker, contents = conversation.masker, []
    for block in call.blocks:
        restored = restore_call(masker.restorer, block.tool or "", block.content)
        for text, edits in restored.edits:
            masker.restorer.commit(edits)
            if not call.turn:
                masker.restorer.commit_phrase(text, edits)
            elif block.tool and block.tool not in SHELLS:
                masker.restorer.commit_lines(text, edits)
            # With masking off, the model has seen real values. A text that cannot be scanned is withheld later.
            if call.masked:
                with suppress(Unscannable):
                    conversation.cache.note_reply(text)
        contents.append(None if restored.arguments == block.content else restored.arguments)
    if call.last:
        _count(conversation)
    conversation.save()
    return contents


def _count(conversation: Conversation) -> None:
    pairs = [pair for edits in conversation.uncounted for edit in edits for pair in edit.pairs]
    conversation.uncounted.clear()
    if pairs:
        conversation.screen.panel(panels.stats(conversation.record("masked", pairs)), panels.PANEL_SECONDS)
