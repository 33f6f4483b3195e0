"""What a model says to whoever asked, before and after what it was asked to write."""

import re

from copydesk.domain.text import length_of, sentence_ranges


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


ASSENT = r"(?:certainly|sure(?: thing)?|of course|absolutely|okay|ok|got it|understood|no problem|great)"
ASSENT_ZH = r"(?:好的|好|当然可以|当然|没问题|明白了?|收到)"
REDONE = r"(?:revised|rewritten|updated|edited|shorter|shortened|longer|expanded|tighter|requested)"
WORK = rf"(?:section(?! of\b)|draft|post|article|revision|rewrite|{REDONE} (?:version|text|paragraph))"
WORK_ZH = r"(?:小节|章节|[本该这一二三四五六七八九\d] ?节(?!点)|文章|草稿|初稿|正文|[改写简]后的(?:内容|版本|段落))"
OPENING = _any_of(
    rf"{ASSENT}[!.]$",
    rf"{ASSENT_ZH}[！。!]$",
    rf"(?:{ASSENT}\W+)?(?:here is|here's|below is) (?:(?:the|a|an|your|my) (?:[\w,-]+ ){{0,3}})?{WORK}\b.*[:.!]$",
    rf"{ASSENT}\W+(?:here is|here's|here you go|I can|I will|I'll|I'd be)\b",
    rf"(?:{ASSENT}\W+)?I(?: have|'ve) (?:written|drafted|{REDONE}) (?:the|this|your) {WORK}\b",
    r"(?:I'd|I would|I'm|I am) (?:be )?(?:happy|glad) to (?:help|write|assist)\b",
    rf"(?:{ASSENT_ZH}[，,]\s*)?(?:以下是|下面是|这是为[你您]).*{WORK_ZH}.*[:：]$",
    rf"{ASSENT_ZH}[，,]\s*(?:以下是|下面是|我来|我将|我已)",
)
CLOSING = _any_of(
    r"(?:would you like|do you want|want) me to\b",
    r"(?:shall|should) I (?:expand|continue|add|revise|adjust|shorten|write|go on)\b",
    r"(?:please |just )?let me know (?:if|whether) (?:you(?:'d| would)? (?:like|want|need)|this|that|there)\b",
    r"(?:I )?hope (?:this|that) (?:helps|meets|works for)\b",
    r"feel free to (?:ask|let me know)\b",
    r"if you(?:'d| would)? (?:like|want|need|prefer)\b.*\b(?:I can|I could|let me know)\b",
    r"I(?: can|'d be happy to|'m happy to)(?: also)? (?:expand|shorten|revise|adjust|rewrite)\b",
    r"is there anything else\b",
    r"(?:(?:could|can) you (?:please )?|please )(?:provide|clarify|share|tell me) (?:more|the topic|what|which)\b",
    r"\(?word count\W+\d",
    r"(?:[你您])?(?:是否)?(?:还)?(?:需要|要不要|希望)我(?!们).*[？?]$",
    r"(?:如果?|若).*(?:我可以|告诉我(?!们)|随时告知)",
    r"希望(?:这|以上).*(?:帮助|帮到|符合|满足)",
    r"请(?:提供|告诉我)(?:更多|具体)",
    r"[（(]?(?:全文)?字数[:：]\s*约?\s*\d",
)
UNABLE = r"I(?: can't| cannot| can not| won't| will not|(?: am|'m) (?:not able|unable) to| must decline to)"
REFUSAL = _any_of(
    rf"(?:(?:I'm |I am )?(?:\w+ )?sorry|I apologi[sz]e|unfortunately|I'm afraid)\W+(?:but )?{UNABLE}",
    rf"{UNABLE} (?:help (?:with|you)|assist|comply|fulfil|(?:write|provide|create|generate|do) (?:th|a |content))",
    r"(?:I'm |I am )?sorry[.!]$",
    r"as an AI\b(?: language model| assistant)?,",
    r"(?:很|非常|十分)?(?:抱歉|对不起)(?:[。！]$|.*(?:无法|不能|没法|帮不))",
    r"我(?:无法|不能)(?:帮|协助|完成|提供|撰写|满足|回答|为[你您])",
    r"作为(?:一个|一名)? ?(?:AI|人工智能)(?:语言模型|助手)?[，,]",
)
LONGEST_REFUSAL = 150  # words or 字; a longer answer has gone on to do the work
RULES = ("---", "***", "___")


def without_chatter(answer: str) -> str:
    """Raises ValueError if the answer is a refusal, or if nothing else is in it."""
    lines = answer.strip().split("\n")
    _trim_opening(lines, is_short=length_of(answer) < LONGEST_REFUSAL)
    _trim_closing(lines)
    if answer.strip() and not lines:
        raise ValueError("it only talks about the task: answer with the text itself")
    return "\n".join(lines)


def _trim_opening(lines: list[str], is_short: bool) -> None:
    while lines:
        is_rule = lines[0] in RULES and not "".join(lines[1:2]).strip()
        rest = "" if is_rule else _after_opening(lines[0], is_short)
        if rest:
            lines[0] = rest
            return
        del lines[0]


def _after_opening(line: str, is_short: bool) -> str:
    for number, (start, end) in enumerate(sentence_ranges(line)):
        sentence = _normal(line[start:end])
        if REFUSAL.match(sentence) and is_short:
            raise ValueError("it is a refusal: answer with the text itself")
        if not (OPENING.match(sentence) or REFUSAL.match(sentence)):
            return line[start:] if number else line
    return ""


def _trim_closing(lines: list[str]) -> None:
    while lines:
        is_rule = lines[-1] in RULES and not "".join(lines[-2:-1]).strip()
        rest = "" if is_rule else _before_closing(lines[-1])
        if rest:
            lines[-1] = rest
            return
        lines.pop()


def _before_closing(line: str) -> str:
    """A line that opens with chatter is all chatter."""
    ranges = sentence_ranges(line)
    if ranges and line.startswith(("    ", ">", "|", "- ")):
        return line
    is_chatter = [bool(CLOSING.match(_normal(line[start:end]))) for start, end in ranges]
    if not ranges or is_chatter[0]:
        return ""
    while is_chatter[-1]:
        is_chatter.pop()
    return line[: ranges[len(is_chatter) - 1][1]]


def _normal(sentence: str) -> str:
    return sentence.strip("*_").replace("’", "'")[:400]
