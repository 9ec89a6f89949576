"""This module turns a Problem into the text that the user reads, in English or Chinese.

A Problem holds only codes and positions, and every sentence comes from a table, so no message can quote a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pimask.core.fault import Problem
from pimask.ui.config_wording import CONFIG_WORDING
from pimask.ui.finder_wording import FINDER_WORDING
from pimask.ui.text import one_line, short_path
from pimask.ui.wording import Language, Wording

_SHOWN = 20

WORDING = {
    **CONFIG_WORDING,
    **FINDER_WORDING,
    "GUARD_UNAVAILABLE": Wording(
        "This Pi's model runtime could not be wrapped",
        "Update pimask, or go back to a Pi release that it works with",
        "无法包装此 Pi 的模型运行时",
        "请更新 pimask，或换回受支持的 Pi 版本",
    ),
    "KEY_IO": Wording(
        "The machine key cannot be read ({hint})",
        "Make the file readable by you",
        "无法读取本机密钥（{hint}）",
        "请让当前用户可以读取该文件",
    ),
    "KEY_DAMAGED": Wording(
        "The machine key is damaged, or is from a newer pimask",
        "Restore it from a backup, or move it away to get a new key",
        "本机密钥已损坏，或来自更新版本的 pimask",
        "请从备份恢复，或移走该文件以生成新密钥",
    ),
    "KEY_UNSAVED": Wording(
        "No machine key could be saved ({hint}), so this one ends with Pi",
        "Make the folder writable, or a resume will get new placeholders",
        "无法保存本机密钥（{hint}），当前密钥将随 Pi 退出而失效",
        "请让该目录可写，否则恢复会话时占位符会改变",
    ),
    "TRUST_DAMAGED": Wording(
        "The list of confirmed project configs cannot be read",
        "Mend or delete the file; pimask then asks about each project again",
        "无法读取已确认的项目配置列表",
        "请修复或删除该文件，之后 pimask 会重新询问",
    ),
    "STORE_DAMAGED": Wording(
        "A stored reference is damaged, or is under another machine's key",
        "Give the model the value again, and it gets a new reference",
        "已保存的引用已损坏，或由另一台机器的密钥加密",
        "请重新提供该值以生成新的引用",
    ),
    "SAVE_IO": Wording(
        "The file could not be written ({hint})",
        "Check its permissions and the free space",
        "无法写入文件（{hint}）",
        "请检查权限和剩余空间",
    ),
    "SESSION_VERSION": Wording(
        "A newer pimask wrote this session", "Update pimask", "此会话由更新版本的 pimask 写入", "请更新 pimask"
    ),
    "SESSION_FOREIGN": Wording(
        "This session was masked under another machine's key",
        "None needed. Values that only its old rules knew need a rule here",
        "此会话使用另一台机器的密钥脱敏",
        "无需操作。仅旧规则保护的值需要在本机添加规则",
    ),
    "SESSION_DAMAGED": Wording(
        "{hint} of pimask's entries in this session cannot be read",
        "None needed. Values that only its old rules knew need a rule here",
        "此会话中有 {hint} 条 pimask 记录无法读取",
        "无需操作。仅旧规则保护的值需要重新添加规则",
    ),
    "CONFIG_EMPTIED": Wording(
        "The file had content and is now empty, as it is for a moment while an editor saves it",
        "Write or remove the file. If it is meant to say nothing, write {{}} into it",
        "该文件原本有内容，现在为空（编辑器保存时会短暂出现这种情况）",
        "请写入内容或删除该文件。若确实不需要任何设置，请写入 {{}}",
    ),
    "HANDOVER_UNREADABLE": Wording(
        "Another Pi started this one, and the values that it protects cannot be opened here",
        "Give both the same agent folder and machine key. For work that has nothing to do with that Pi, "
        "the user can start this one without the variable PIMASK_HANDOVER",
        "此 Pi 由另一个 Pi 启动，但无法在此打开对方保护的值",
        "请让两者使用相同的 agent 目录和本机密钥。若任务与那个 Pi 无关，用户可去掉 PIMASK_HANDOVER 变量后启动",
    ),
    "HANDOVER_DAMAGED": Wording(
        "The values that a parent or child Pi has handed over cannot be read",
        "Update pimask, or end the other Pis and delete the file. Values that only they had found then need a rule",
        "无法读取父 Pi 或子 Pi 移交的值",
        "请更新 pimask，或结束其他 Pi 后删除该文件。此后仅由它们发现的值需要添加规则",
    ),
    "REQUEST_UNGATED": Wording(
        "An extension sent something protected to a model without Pi's model runtime, so it could not be masked",
        "Leave the value out, or ask the extension's author to call the model through ctx.modelRegistry",
        "某个扩展绕过 Pi 的模型运行时向模型发送了受保护的内容，因此无法脱敏",
        "请去掉该内容，或请扩展作者改用 ctx.modelRegistry 调用模型",
    ),
    "SHARE_UNREADABLE": Wording(
        "Pi has made a file that pimask cannot read, so there is no masked copy of it",
        "Update pimask, or share the file that /masking-scrub writes",
        "pimask 无法读取 Pi 生成的文件，因此没有脱敏副本",
        "请更新 pimask，或分享 /masking-scrub 写出的文件",
    ),
    "SESSION_UNREADABLE": Wording(
        "The saved session is damaged, or was saved under another key",
        "Load the bytes that save() returned, with the key that it was given",
        "已保存的会话已损坏，或由另一个密钥加密",
        "请使用 save() 返回的字节和当时的密钥加载",
    ),
    "KEY_UNFIT": Wording(
        "The key is not a bytes object of at least {hint} bytes",
        "Use secrets.token_bytes({hint}), and keep the result as you keep a password",
        "密钥不是至少 {hint} 字节的 bytes 对象",
        "请使用 secrets.token_bytes({hint})，并像保管密码一样保管它",
    ),
    "REQUEST_TYPE": Wording(
        "The data holds an object of type {hint}, which pimask cannot look into",
        "Turn it into strings, numbers, lists and dicts first",
        "数据中含有 {hint} 类型的对象，pimask 无法检查其内容",
        "请先将其转换为字符串、数字、列表和字典",
    ),
    "RESTORE_UNFIT": Wording(
        "A value cannot be written where its placeholder stands without breaking the {hint}",
        "Ask the model to put the placeholder inside an ordinary quoted string",
        "将值写入占位符所在位置会破坏 {hint} 的结构",
        "请让模型把占位符放在普通的带引号字符串中",
    ),
    "RESTORE_PARTIAL": Wording(
        "The text holds a mistyped or shortened copy of a placeholder, so the result would be partly invented",
        "Ask the model to copy each value whole and exactly as it appears",
        "文本中含有抄错或被截短的占位符，还原结果将有一部分是虚构的",
        "请让模型完整、准确地照抄每个值",
    ),
    "REQUEST_SIZE": Wording(
        "The request holds more than {hint} MiB of text",
        "Go back with /tree to before the large message, or start afresh",
        "请求的文本超过 {hint} MiB",
        "请用 /tree 回到大消息之前，或新建会话",
    ),
    "REQUEST_DEPTH": Wording(
        "The request holds data nested more than {hint} levels deep",
        "Go back with /tree to before that message, or start afresh",
        "请求中的数据嵌套超过 {hint} 层",
        "请用 /tree 回到该消息之前，或新建会话",
    ),
    "SCAN_TIMEOUT": Wording(
        "The rule ({hint}) took too long on one text",
        "Simplify its pattern: nested repeats such as (a+)+ are the usual cause",
        "该规则（{hint}）处理一段文本时超时",
        "请简化其正则表达式，常见原因是 (a+)+ 这类嵌套重复",
    ),
    "TEXT_UNVERIFIED": Wording(
        "One text could not be masked so that nothing protected is left and a copy of it restores exactly",
        "Have the model read it in smaller parts, and report this as a fault in pimask",
        "有一段文本无法在不残留受保护内容且可精确还原的前提下完成脱敏",
        "请让模型分段读取，并将此问题作为 pimask 的缺陷报告",
    ),
    "FILES_SEARCH": Wording(
        "Not every folder has been searched for files that hold secrets, because there are so many",
        "Name such files in a `files` rule, with their folders",
        "文件夹太多，尚未在所有文件夹中查找存有机密的文件",
        "请在 `files` 规则中写明这些文件及其所在文件夹",
    ),
    "FILES_MANY": Wording(
        "There are more than {hint} files that hold secrets, and the rest are not read",
        "Name the files that matter in `files` rules with narrower globs",
        "存有机密的文件超过 {hint} 个，其余文件未被读取",
        "请在 `files` 规则中用更精确的通配符写明重要的文件",
    ),
    "FILES_MUCH": Wording(
        "The files that hold secrets have more than {hint} MiB, and the rest is read with later requests",
        "Name the files that matter in `files` rules with narrower globs",
        "存有机密的文件超过 {hint} MiB，其余部分将在之后的请求中读取",
        "请在 `files` 规则中用更精确的通配符写明重要的文件",
    ),
    "FILES_LARGE": Wording(
        "Only the first {hint} KiB of this file are read for secrets",
        "Move its secrets to a smaller file",
        "只读取了该文件的前 {hint} KiB 来查找机密",
        "请将其中的机密移到较小的文件中",
    ),
    "AUDIT_IO": Wording(
        "The audit log cannot be used ({hint})",
        "Check the file's permissions and the free space",
        "无法使用审计日志（{hint}）",
        "请检查文件权限和剩余空间",
    ),
    "INTERNAL": Wording(
        "pimask failed ({hint})",
        "Try again. If it stays, report it with the output of `pimask doctor`",
        "pimask 内部错误（{hint}）",
        "请重试。若仍出错，请附上 `pimask doctor` 的输出进行报告",
    ),
}

HEADINGS = {
    "blocked": ("pimask blocked this request", "pimask 已拦截此请求"),
    "invalid": ("pimask blocks requests until this is mended", "修复以下问题之前，pimask 将拦截所有请求"),
    "withheld": ("pimask withheld a text from the model", "pimask 未将一段文本发给模型"),
    "image": ("pimask withheld an attachment from the model", "pimask 未将一个附件发给模型"),
    "failed": ("pimask could not do that", "pimask 无法完成该操作"),
    "files": ("pimask has not read every file of secrets", "pimask 未读完所有存有机密的文件"),
    "warning": ("pimask", "pimask"),
}
_LABELS = {
    "en": ("File", "Reason", "Action", "and {} more"),
    "zh": ("文件", "原因", "建议", "另有 {} 项"),
}


def explain(problem: Problem, language: Language = "en") -> tuple[str, str]:
    """Return the reason for a problem, and the action that mends it."""
    wording = WORDING[problem.cause or problem.code]
    texts = (wording.reason_zh, wording.action_zh) if language == "zh" else (wording.reason, wording.action)
    reason, action = (text.format(hint=one_line(problem.hint), field=one_line(problem.field)) for text in texts)
    return reason, action


def describe(problem: Problem, language: Language = "en", cwd: Path | None = None) -> list[str]:
    """Return a problem's lines: its code and position, its file, the reason and the action."""
    file_label, reason_label, action_label, _ = _LABELS[language]
    facts = {name: getattr(problem, name) for name in ("code", "stage", "rule", "line", "column", "field")}
    lines = [" ".join(f"{name}={one_line(str(fact))}" for name, fact in facts.items() if fact)]
    if problem.file:
        lines.append(f"{file_label}: {one_line(short_path(problem.file, cwd))}")
    reason, action = explain(problem, language)
    return [*lines, f"{reason_label}: {reason}", f"{action_label}: {action}"]


def report(heading: str, problems: Sequence[Problem], language: Language = "en", cwd: Path | None = None) -> str:
    """Return one message for several problems. `heading` is a key of HEADINGS."""
    english, chinese = HEADINGS[heading]
    lines = [chinese if language == "zh" else english]
    lines += (line for problem in problems[:_SHOWN] for line in describe(problem, language, cwd))
    if len(problems) > _SHOWN:
        *_, more = _LABELS[language]
        lines.append(more.format(len(problems) - _SHOWN))
    return "\n".join(lines)
