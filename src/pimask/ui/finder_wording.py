"""This module holds the diagnostics of the slow finders. {field} is the extra's name."""

from __future__ import annotations

from pimask.ui.wording import Wording

FINDER_WORDING = {
    "FINDER_MISSING": Wording(
        "The packages of pimask[{field}] are not installed in this Python",
        "Run `{hint}`, then /reload",
        "此 Python 中未安装 pimask[{field}] 所需的包",
        "请运行 `{hint}`，然后执行 /reload",
    ),
    "FINDER_INSTALL": Wording(
        "The packages of pimask[{field}] could not be installed",
        "Check the network, the free space and pip's proxy and index settings, then /reload",
        "无法安装 pimask[{field}] 所需的包",
        "请检查网络、剩余空间以及 pip 的代理和索引设置，然后执行 /reload",
    ),
    "FINDER_UNSOUND": Wording(
        "The model for {field} gave a wrong result for a known input",
        "Install it again. If that stays, it does not work on this machine, so switch its option off",
        "用于 {field} 的模型对已知输入给出了错误结果",
        "请重新安装。若仍出错，说明它无法在本机运行，请关闭相应选项",
    ),
    "NAME_MODEL": Wording(
        "The model for names cannot be used: {hint}",
        "Check nameModel in the global config, and the network if this is its first use, then /reload",
        "无法使用姓名模型：{hint}",
        "请检查全局配置中的 nameModel；若是首次使用，还请检查网络，然后执行 /reload",
    ),
    "FINDER_CRASHED": Wording(
        "The model for {field} crashed",
        "Run /reload to try again",
        "用于 {field} 的模型已崩溃",
        "请执行 /reload 重试",
    ),
    "FINDER_LATE": Wording(
        "The model for {field} gave no answer in {hint} seconds",
        "Send less at once, or run /reload to try again",
        "用于 {field} 的模型在 {hint} 秒内没有响应",
        "请减少单次发送的内容，或执行 /reload 重试",
    ),
    "FINDER_UNCONFIRMED": Wording(
        "Only this project's config asks for pimask[{field}], and its download has not been confirmed",
        "Set the option in your global config, or run /reload to be asked again",
        "只有此项目的配置要求使用 pimask[{field}]，且其下载尚未得到确认",
        "请在全局配置中设置该选项，或执行 /reload 重新询问",
    ),
    "IMAGE_UNREADABLE": Wording(
        "The attachment is damaged, or is not the bytes of a PNG, JPEG, GIF, WebP or BMP image",
        "Send it as a PNG or as text",
        "附件已损坏，或不是 PNG、JPEG、GIF、WebP、BMP 图片的数据",
        "请以 PNG 或文本形式发送",
    ),
    "IMAGE_PIXELS": Wording(
        "The image has more than {hint} million pixels",
        "Crop it, or scale it down",
        "图片超过 {hint} 百万像素",
        "请裁剪或缩小图片",
    ),
    "IMAGE_SIZE": Wording(
        "The image is larger than {hint} MiB",
        "Crop it, or scale it down",
        "图片超过 {hint} MiB",
        "请裁剪或缩小图片",
    ),
    "FINDER_MEMORY": Wording(
        "The model for {field} needed more than {hint} MiB of memory",
        "Send less at once",
        "用于 {field} 的模型所需内存超过 {hint} MiB",
        "请减少单次发送的内容",
    ),
}
