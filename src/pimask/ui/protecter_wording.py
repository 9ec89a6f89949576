"""This module words /protecter and the other features that came from pi-information-protecter.

That extension spoke English and Simplified Chinese, so each phrase has both.
"""

from __future__ import annotations

from pimask.ui.wording import Language

_USAGE = "/protecter status | logs [1-100] | logs clear | reload | test <text>"
_PHRASES = {
    "ready": ("pimask is ready", "pimask 已就绪"),
    "off": ("Masking is off", "脱敏已关闭"),
    "blocked": ("pimask blocks every request", "pimask 正在拦截所有请求"),
    "gate": ("Gate: in place", "请求守卫：已就位"),
    "no gate": ("Gate: not in place", "请求守卫：未就位"),
    "counts": ("Rules: {rules}, mappings: {pairs}", "规则：{rules} 条，映射：{pairs} 个"),
    "settings": ("Compaction: {compaction}, attachments: {attachments}", "压缩：{compaction}，附件：{attachments}"),
    "unsettled": ("to be chosen at the first image", "遇到第一张图片时询问"),
    "last block": ("Last block:", "最近一次拦截："),
    "no block": ("Last block: none", "最近一次拦截：无"),
    "reloaded": ("pimask reloaded its config. Rules: {rules}", "pimask 已重新加载配置，共 {rules} 条规则"),
    "usage": (f"Usage: {_USAGE}", f"用法：{_USAGE}"),
    "no log": ("The audit log is off.", "审计日志未启用。"),
    "yes": ("Yes", "是"),
    "no": ("No", "否"),
    "clear?": ("Empty the audit log? This cannot be undone.", "要清空审计日志吗？此操作无法撤销。"),
    "cleared": ("The audit log is empty.", "审计日志已清空。"),
    "terminal only": ("The audit log is shown in Pi's terminal UI only.", "审计日志只在 Pi 的终端界面中显示。"),
    "show?": ("The audit log holds real values. Show them on this screen?", "审计日志含有真实值。要在屏幕上显示吗？"),
    "records": ("Audit records, newest first: {count}", "审计记录（从新到旧）：{count} 条"),
    "unreadable": ("Lines that are damaged or under another key: {count}", "已损坏或由其他密钥加密的行：{count}"),
    "details": ("Details: {command}", "详情：{command}"),
    "attach?": (
        "pimask cannot look inside attachments. Send {count} unmasked?",
        "pimask 无法检查附件内容。要不经脱敏发送 {count} 个附件吗？",
    ),
    "once": ("Allow once", "仅允许这一次"),
    "for the session": ("Allow for this session", "本次会话中都允许"),
    "left out": (
        "pimask left out {count} attachment(s): it cannot mask what is in an image or a file.",
        "pimask 已略去 {count} 个附件：图片和文件的内容无法脱敏。",
    ),
    "images?": (
        "An image can show secrets, and pimask needs a reader to cover them. What should it do with images?\n"
        'The answer is saved as "attachments" in your masking.config.json.',
        "图片可能显示机密，pimask 需要识别组件才能将其遮盖。要如何处理图片？\n"
        '答案将保存为你的 masking.config.json 中的 "attachments"。',
    ),
    "install the reader": ("Install the reader (about 400 MB) and scan images", "安装识别组件（约 400 MB）并扫描图片"),
    "own reader": (
        "Scan images, once I install the reader in my Python",
        "扫描图片，我会在自己的 Python 中安装识别组件",
    ),
    "send unread": ("Send images unread", "不读取，直接发送图片"),
    "leave out": ("Leave images out", "不发送图片"),
    "unanswered": (
        "pimask withheld {count} image(s), since it has no reader to cover their secrets. To decide, set "
        '"attachments" under "options" in masking.config.json: "scan" installs the reader, and "allow" sends images '
        "unread.",
        "pimask 已拦下 {count} 张图片，因为没有可遮盖其中机密的识别组件。"
        '请在 masking.config.json 的 "options" 中设置 "attachments"："scan" 会安装识别组件，"allow" 则不读取直接发送。',
    ),
    "download?": (
        "This project's config has images scanned for secrets. Install the packages for that, about 400 MB?",
        "此项目的配置要求扫描图片中的机密。要安装所需的包（约 400 MB）吗？",
    ),
    "download": ("Install them", "安装"),
    "covered": ("pimask covered these in an image: {list}", "pimask 已在图片中遮盖：{list}"),
    "nothing covered": (
        "pimask found nothing to cover in an image. A scan can miss.",
        "pimask 未在图片中发现需要遮盖的内容。扫描可能有遗漏。",
    ),
    "first frame": ("The image is animated, and only its first frame is sent.", "该图片是动图，只发送第一帧。"),
    "compact?": (
        "Compaction sends the whole conversation, masked, to the model. Go on?",
        "压缩会把脱敏后的整段对话发给模型。要继续吗？",
    ),
    "no compaction": (
        'pimask cancelled the compaction, since the config has "compaction": "off".',
        'pimask 已取消压缩，因为配置中设置了 "compaction": "off"。',
    ),
    "test": ("Masking test", "脱敏测试"),
    "original": ("Original", "原文"),
    "masked": (
        "After masking (what the model sees)  🔒 {count} value(s) masked",
        "脱敏后（模型所见）  🔒 已替换 {count} 个值",
    ),
    "by": ("By: {rules}", "规则：{rules}"),
}


def say(phrase: str, language: Language, **facts: object) -> str:
    english, chinese = _PHRASES[phrase]
    return (chinese if language == "zh" else english).format(**facts)
