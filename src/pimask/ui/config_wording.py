"""This module words each problem that a config file can have: what it means, and what to do about it."""

from __future__ import annotations

from pimask.ui.wording import Wording

# Each entry has five lines: the cause, the reason and the action in English, and then both in Chinese.
_TABLE = r"""
config-unreadable
The file cannot be read ({hint})
Check that it is a regular file that you may read, or remove it
无法读取该文件（{hint}）
请确认它是有读取权限的普通文件，或将其删除

config-too-large
The file is larger than {hint} MiB
Make it smaller: one pattern can stand for many values
文件超过 {hint} MiB
请缩小文件：一条正则可以代替许多值

config-global-only
{field} has no effect here, since only the user's global config can set it
Remove it from this file
{field} 在此处无效，只有用户的全局配置可以设置它
请从该文件中删除

config-name-model
{field} is neither a model's name nor a folder
Write true, owner/name, owner/name@revision, or a path that starts with /, ~ or ./
{field} 既不是模型名称，也不是文件夹
请填写 true、owner/name、owner/name@revision，或以 /、~、./ 开头的路径

config-name-model-choice
{field} counts as true here, since only the global config or a team's policy can choose a model
Write true, and name the model in the global config
{field} 在此处视为 true，只有全局配置或团队策略可以选择模型
请改为 true，并在全局配置中指定模型

config-below-policy
This team policy overrules {field} in your config, for everything that it protects
Remove the setting, or ask whoever keeps the policy
对于此团队策略保护的内容，你配置中的 {field} 不起作用
请删除该设置，或联系策略的维护者

config-policy-loosens
A team policy can only tighten, so its {field} has no effect
Remove it from the policy
团队策略只能加强保护，因此其中的 {field} 不起作用
请从策略中删除

config-too-deep
Brackets are nested more than {hint} deep
Look for brackets that are never closed
括号嵌套超过 {hint} 层
请检查是否有未闭合的括号

config-too-many
{field} has over {hint} entries
Remove some: one pattern can stand for many values
{field} 超过 {hint} 项
请删减：一条正则可以代替许多值

config-too-many-rules
All config files together have more than {hint} rules
Remove some: one pattern can stand for many values
所有配置文件的规则合计超过 {hint} 条
请删减：一条正则可以代替许多值

config-too-long
The rule is longer than {hint} characters
Shorten it, or move it to masking.config.json
该规则超过 {hint} 个字符
请缩短它，或移到 masking.config.json

config-encoding
The file is not UTF-8; it may be UTF-16 or a legacy encoding
Save it again as UTF-8
文件不是 UTF-8 编码，可能是 UTF-16 或 GBK 等
请另存为 UTF-8

config-syntax
The file is not valid JSON
Check the commas, quotes and brackets at that position
文件不是有效的 JSON
请检查该位置的逗号、引号和括号

config-cut-short
The file ends before a quote or bracket is closed
Add what is missing at the end
引号或括号尚未闭合，文件就结束了
请补全末尾缺少的内容

config-open-string
A string holds a raw line break, tab or control character
Close the quote, or write the character as \n or \t
字符串中含有未转义的换行、制表符或控制字符
请补上引号，或将该字符写成 \n 或 \t

config-comment
JSON has no //, /* or # comments
Remove it; masking.config.json takes a "_comment" key instead
JSON 不支持 //、/* 或 # 注释
请删除；在 masking.config.json 中可改用 "_comment" 键

config-fence
A Markdown fence was pasted with the JSON
Remove the lines that start with ```
JSON 中混入了 Markdown 代码块标记
请删除以 ``` 开头的行

config-trailing-comma
A comma stands before a closing bracket
Remove the comma
右括号前多了一个逗号
请删除该逗号

config-missing-comma
A comma is missing, or a quote inside a string is not escaped
Add the comma, or write the inner quote as \"
缺少逗号，或字符串内的引号未转义
请补上逗号，或将内部引号写成 \"

config-quotes
Curly or single quotes are not JSON
Use straight double quotes (")
JSON 不支持弯引号或单引号
请使用半角双引号（"）

config-typography
A full-width sign, special space or invisible character is here
Type it again in plain ASCII
此处有全角符号、特殊空格或不可见字符
请改用半角字符重新输入

config-unquoted
Text stands outside quotes
Put it in double quotes; true and false are lower case
有文本未加引号
请加上双引号；true 和 false 须小写

config-backslash
JSON does not know this backslash escape
Double each backslash: \\d for \d
JSON 无法识别这个反斜杠转义
请将每个反斜杠写两次：\d 写成 \\d

config-control-character
JSON turned a backslash, as in \b, into a control character
Double each backslash in {field}: \\b for \b
JSON 把反斜杠（如 \b）变成了控制字符
请将 {field} 中的每个反斜杠写两次：\b 写成 \\b

config-surrogate
A \u escape is only half of a character (a lone surrogate)
Type the character itself, or give both halves
\u 转义只有半个字符（孤立代理项）
请直接输入该字符，或写全两半

config-duplicate-key
A key appears twice in one object, so the first would be lost
Join the two, or remove one
同一对象中的键重复，前一个会丢失
请合并两者，或删除其一

config-empty-policy
Your team's policy is empty, so its rules may have been lost
Have whoever keeps it put it back. If it is meant to hold only the defaults, write {{}} into it
团队策略文件为空，其中的规则可能已丢失
请让维护者恢复该文件。若只需要默认保护，请写入 {{}}

config-not-an-object
The file is not a JSON object
Put its settings between curly braces
文件不是 JSON 对象
请把设置写在花括号内

config-mistyped-key
"{field}" is not a known key
Did you mean "{hint}"?
"{field}" 不是已知的键
是否想写 "{hint}"？

config-unknown-key
The key at this position is not known
Rename or remove it (nearest: {hint})
该位置的键无法识别
请改名或删除（最接近：{hint}）

config-wrong-type
{field} cannot take this value
Write {hint}
{field} 不能取这个值
请写成 {hint}

config-number-for-text
{field} needs text, not a number
Put it in double quotes, which keep every digit
{field} 应为文本，而不是数字
请加上双引号，以保留每一位数字

config-missing
{field} is missing
Add it
缺少 {field}
请补上

config-empty
{field} is empty
Fill it in, or remove it
{field} 为空
请填写或删除

config-too-low
{field} is too low
Use {hint} or more
{field} 太小
请使用不小于 {hint} 的数

config-too-high
{field} is too high
Use {hint} or less
{field} 太大
请使用不大于 {hint} 的数

config-nothing-to-match
The rule does not say what to mask
Give it one of: {hint}
该规则没有说明要遮蔽什么
请提供其中之一：{hint}

config-two-matchers
The rule has both {hint} and {field}
Make it two rules, or remove one of the keys
该规则同时含有 {hint} 和 {field}
请拆成两条规则，或删除其中一个键

config-type-mismatch
The rule's type does not go with {field}
Set "type" to "{hint}", or rename {field}
该规则的 type 与 {field} 不符
请将 "type" 设为 "{hint}"，或改掉 {field}

config-unknown-detector
No built-in detector has this name
Did you mean "{hint}"?
没有这个名称的内置检测器
是否想写 "{hint}"？

config-destination
An entry of {field} is not a host
Write a domain, an IP address, *.corp.example or 10.0.*
{field} 中有一项不是主机
请写域名、IP 地址、*.corp.example 或 10.0.*

config-list-conflict
The variable list is both replaced and extended
Keep either the plain key or the keys with a +
变量列表既被替换又被扩展
请只保留不带 + 的键，或只保留带 + 的键

config-shows-all
The visible prefix and suffix could show a whole value
Keep their sum below minimumRedactionValueLength
可见的前缀和后缀可能暴露整个值
请使两者之和小于 minimumRedactionValueLength

config-other-dialect
JavaScript reads part of this pattern as plain letters
Property escapes need "flags": "u"; use ^ $ and [a-z] for the rest
JavaScript 会把该正则的一部分当作普通字母
属性转义需要 "flags": "u"；其余请改用 ^ $ 和 [a-z]

config-slashes
The pattern is written between slashes, as in /pattern/i
Drop them and use "flags"; write [/] to match a real slash
正则写成了 /pattern/i 的形式
请去掉斜杠并使用 "flags"；要匹配斜杠本身请写 [/]

config-regex-syntax
The pattern is not a JavaScript regular expression
Mend it near its character {hint}
该正则不是有效的 JavaScript 正则表达式
请修正其第 {hint} 个字符附近的内容

config-regex-flags
The flags are unknown, repeated or at odds with each other
Use each of i, m, s and u at most once
标志未知、重复或互相冲突
i、m、s、u 每个最多使用一次

config-regex-unsupported
The pattern uses a construct that pimask cannot run
Write it another way near its character {hint}
该正则使用了 pimask 不支持的写法
请改写其第 {hint} 个字符附近的内容

config-regex-too-complex
The pattern is too large or too deeply nested
Split it into simpler rules
该正则过大或嵌套过深
请拆成几条更简单的规则

config-empty-match
The pattern can match empty text
Make it need at least one character, such as + in place of *
该正则可以匹配空文本
请让它至少匹配一个字符，例如用 + 代替 *

config-shared-placeholder
An earlier rule uses this {field} for another value
Give each value its own, so that it can be restored
前面的规则已将此 {field} 用于另一个值
请为每个值单独指定，以便还原

config-placeholder-shows-value
The {field} contains a protected value
Choose one that contains none
{field} 中含有受保护的值
请换一个不含受保护值的

config-rule-gone
The rule is no longer in the file
Open the list again to see the current rules
该规则已不在文件中
请重新打开列表查看当前规则

config-duplicate-id
An earlier rule has the same id; both apply
Give each rule its own id
前面的规则使用了相同的 id；两条都会生效
请为每条规则使用不同的 id

config-field-name
A name in {field} has no letter or digit
Write a key or a column's heading, such as salary or *_notes
{field} 中的名称没有任何字母或数字
请填写键名或列名，例如 salary 或 *_notes

config-glob-syntax
In {field}, only *, ? and ** are wildcards, and everything else stands for itself
Write one entry for each name
在 {field} 中，只有 *、? 和 ** 是通配符，其余字符均按字面匹配
请为每个名称各写一项

config-unused-field
{field} has no effect on this kind of rule
Remove it
{field} 对这类规则不起作用
请将其删除

config-invisible-character
{field} holds a tab, a line break or an invisible character
Remove it; if you meant a backslash, double it
{field} 含有制表符、换行或不可见字符
请将其删除；若本意是反斜杠，请写两次

config-padded
{field} has spaces or quotes around it, which must match too
Remove them unless they belong to the value
{field} 首尾有空格或引号，它们也必须匹配
若不属于该值，请将其删除

config-variable-as-value
{field} looks like a variable, but is matched as plain text
Use realFromEnv in masking.config.json to read a variable
{field} 看起来是变量，但会按普通文本匹配
要读取变量，请在 masking.config.json 中使用 realFromEnv

config-pattern-as-value
{field} looks like /pattern/, but is matched as plain text
Use "type": "regex" and "pattern", without the slashes
{field} 看起来是 /pattern/，但会按普通文本匹配
请使用 "type": "regex" 和 "pattern"，不要带斜杠

config-label-shows-value
The label contains the value, so the model sees "secret" instead
Choose a label that does not contain it
标签中含有该值，因此模型看到的是 "secret"
请换一个不含该值的标签

config-dead-glob
This entry can match no shell variable
Use only letters, digits, _, * and ?, and one name in each entry
这一项匹配不到任何 shell 变量
只能使用字母、数字、_、* 和 ?，且每项只写一个名称

config-variable-unset
The rule's variable is unset or empty, so the rule waits
Set the variable before you start Pi
该规则的变量未设置或为空，规则暂不生效
请在启动 Pi 之前设置该变量

config-ordinary-value
The value is short or common, so it also matches ordinary text
Use a pattern with context, or set "lowEntropy": true
该值过短或过于常见，也会匹配普通文本
请改用带上下文的正则，或设置 "lowEntropy": true

config-ordinary-placeholder
The placeholder is short or common, so plain text may be restored
Choose a rarer one, or set "allowCommonPlaceholder": true
占位符过短或过于常见，普通文本可能被误还原
请换一个少见的，或设置 "allowCommonPlaceholder": true

config-broad-pattern
The pattern matches ordinary prose or code
Add context or a minimum length, or set "lowEntropy": true
该正则会匹配普通文字或代码
请增加上下文或最小长度，或设置 "lowEntropy": true

config-slow-pattern
The pattern can run away, and the text is then withheld
Avoid a repeat inside a repeat, as in (a+)+
该正则可能耗时失控，届时相应文本不会发送
请避免嵌套重复，例如 (a+)+

config-shadowed
Rule {hint} comes first and matches the same text
Move this rule above it, or remove this rule
规则 {hint} 排在前面，且匹配相同的文本
请将本规则移到它前面，或删除本规则

config-shadowed-elsewhere
A rule in another file comes first and matches the same text
Keep one of the two, unless the override is meant
另一个文件中的规则排在前面，且匹配相同的文本
若非有意覆盖，请只保留其中一条

config-allowlisted
The rule's value is on the allowlist, so it is not masked
Remove the allowlist entry or the rule
该规则的值在允许列表中，因此不会被遮蔽
请删除该允许项或该规则
"""

CONFIG_WORDING: dict[str, Wording] = {
    cause: Wording(*lines) for cause, *lines in (entry.splitlines() for entry in _TABLE.strip().split("\n\n"))
}
