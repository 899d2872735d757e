"""The wording that marks security work, in prose and inside identifiers."""

import re

from tallygate.core.regexes import lazy_regex

_WORD_BREAK = lazy_regex(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_-]")
_LINK = lazy_regex(r"\bhttps?://\S+")
_TRAILER = lazy_regex(r"(?im)^[\w-]+-by:.*$")
# What a pull request's template leaves in every squashed commit.
_TEMPLATE = lazy_regex(r"(?m)^[ \t>]*[-*+] \[[ xX]?\].*$|<!--(?s:.*?)(?:-->|\Z)")
_DENIAL = lazy_regex(r"(?:\bnot|n.t|\bno|\bnon) (?:(?:really|an?|any|known) )*security\b")
_SPLIT_ACRONYM = lazy_regex(r"(?i)(?<![a-z])(?:re-?|d)dos\b|(?-i:\bDoS\b)")


def words(text: str) -> str:
    """Lower case, with `isAuthorized` and `check_csrf` taken apart."""
    return _WORD_BREAK.sub(" ", text).lower()


def prose(text: str) -> str:
    """Words, without the links and names of people that say nothing about the change."""
    text = _SPLIT_ACRONYM.sub(_spelled_out, _TRAILER.sub("", _LINK.sub(" ", text)))
    return _DENIAL.sub("", words(text))


def _spelled_out(found: re.Match[str]) -> str:
    """Only its capitals tell DoS from the operating system."""
    return "redos" if found[0][0] in "rR" else "denial of service"


def without_template(body: str) -> str:
    return _TEMPLATE.sub("", body)


def any_word(alternatives: str) -> re.Pattern[str]:
    """Matches one of the patterns that white space separates. `~` stands for a space."""
    return lazy_regex(rf"\b(?:{'|'.join(alternatives.split()).replace('~', ' ')})\b")


def terms(pattern: re.Pattern[str], text: str) -> list[str]:
    return sorted({found[0].strip() for found in pattern.finditer(text)})


ADVISORY = lazy_regex(
    r"(?i)\b(?:(?:CVE|GHSL|PYSEC|RUSTSEC|OSV)-\d{4}-\d+|GHSA(?:-\w{4}){3}|CWE-\d+|SNYK-[\w-]+"
    r"|(?-i:GO)-20\d\d-\d{4}|hackerone|huntr|^Merge commit from fork)\b"
)
# Names a hole, or says outright that there was one.
VULNERABILITY = any_word(r"""
    vulns? vulnerab\w+ exploit(?:s|able|ed)? xss [cx]srf ssrf xxe rce re~?do~?s idor toctou
    lfi ssti mitm man~in~the~middle tabnabbing dns~rebinding dom~clobbering cache~poisoning
    (?:server~side|client~side)~request~forgery local~file~inclusion mass~assignment padding~oracle
    (?:external|xml)~entity~(?:expansion|injection|attack)s? account~takeover
    (?:argument|option|parameter|formula|csv|regex|no~?sql|xpath|os|host|prompt|js|object)~injections?
    (?:replay|downgrade|symlink|brute~?force|traversal|dictionary)~attacks?
    pollut\w+~(?:\w+~){0,2}prototypes? (?:exponential|polynomial|excessive)~backtracking
    (?:heap|stack)~(?:oob|out~of~bounds?) (?:oob|out~of~bounds?)~(?:read|write)s? security~impact
    (?:sql|code|command|shell|html|script|header|crlf|template|log|ldap|css|xml)~injections?
    injection~attacks? cross~site~\w+ clickjack\w+ (?:path|directory|dir)~traversal zip~?slip
    denial~of~service do~?s~(?:attack|vector|protection)s? (?:prototype|proto)~pollution
    open~redirect\w* (?:request|response)~(?:smuggling|splitting) session~(?:fixation|hijacking)
    timing~(?:attack|leak|side~channel|oracle)s? privilege~escalation remote~code~execution
    arbitrary~(?:code|files?|commands?) catastrophic~backtracking sandbox~(?:escape|bypass)
    (?:auth\w*|access~control|permissions?|security)~bypass (?:user\w*|account)~enumeration
    (?:buffer|heap)~over(?:flow|read|run)s? use~after~free (?:decompression|zip|xml)~bombs?
    billion~laughs (?:information|info)~(?:disclosure|leak\w*|exposure)
    (?:unsafe|insecure)~deseriali\w+ injectable (?:extract\w*|archive|tar|zip|symlink)~traversal
    security~(?:fix\w*|issues?|holes?|bugs?|flaws?|patch\w*|problems?|risks?|concerns?|advisor\w+|reports?)
    for~security \w*漏洞\w*
""")
# Not as the name of a component.
_SECURITY = (
    r"(?<![\w./])(?<!spring\s)(?<!content.)security(?![\w/]|\.\w|[\s-](?:manager|group|context"
    r"|model|polic|dir|section|page|doc|scheme|view|api|tab|service|team|contact|test|scan))"
)
SECURITY = lazy_regex(rf"{_SECURITY}|安全")
# Speaks of an adversary, or of what one is after.
THREAT = any_word(
    _SECURITY
    + r"""
    insecure(?:ly)? secure(?:ly)? unsafe malicious(?:ly)? attack(?:s|ers?)? untrusted
    crafted evil harden\w* bypass\w* spoof\w* forge(?:d|ry) tamper\w* hijack\w* brute~?force
    (?<!memory~)(?<!global~)(?<!socket~)(?<!descriptor~)leak(?:s|ed|ing|age)?
    disclos\w+ (?<!case~)sensitive (?<!dependency~)injections?
    unauthori[sz]ed unauthenticated unescaped unsanitized unbounded out~of~bounds oob
    (?<!stack)(?<!text~)(?<![.'"])(?:over|under)flows?(?!:|~[xy]\b)
    backtracking quadratic exponential exhaustion exhaust\w*~(?:\w+~)?(?:memory|resources|cpu|stack)
    segfaults? double~free dangerous abuse \w*安全\w* hackers? adversar\w+ hostile phishing
    impersonat\w+ smuggl\w+ pollut\w+ poison\w* circumvent\w* exfiltrat\w+ guessable predictable
    overruns? memory~corruption world~(?:read|writ)able pathological safe(?:r|ly) proto(?=~~)
    (?:responsibl[ey]|privately)~(?:disclos|report)\w+ bug~bounty cryptographically
    outside~(?:of~)?(?:the~)?(?:\w+~)?(?:root|director(?:y|ies)|dir|folder)
"""
)
_ABLE = r"(?:could|can|can.?t|cannot|able~to|lets?|allow(?:s|ed)?|must~not|never)"
_DEED = (
    r"(?:read|overwrite|write|delete|run|execute|inject|download|access|see|view|edit|modify|escape"
    r"|forge|steal|guess|crash|reach|log~in|join|redirect|fetch|approve|change|become|open|add)"
)
_ANYONE = r"(?:any(?:one|body)?|arbitrary|strangers?|guests?|visitors?|anonymous|someone~else)"
_OTHERS = r"(?:an)?other~(?:user|people|person|tenant|customer|account|team|org|member)\w*"
_GAP = r"[^.\n]{0,50}"
# Says what someone could do before the fix, in place of the name of the hole.
HARM = any_word(rf"""
    {_ABLE}\b{_GAP}\b{_DEED}\b{_GAP}\b(?:{_ANYONE}|{_OTHERS}|outside|internal~\w+|scripts?)
    (?:{_ANYONE}|a~different~(?:user|account))\b{_GAP}\b{_ABLE}~(?:\w+~)?{_DEED}
    {_OTHERS} each~other.s (?:across|cross|between)~(?:tenants?|accounts?|organi[sz]ations?)
    tak(?:e|es|en|ing)~over guessing replay(?:ed|able) as~root drop\w*~privileges
    without~(?:logging~in|signing~in|auth\w*|permission|a~password)
    (?:exhaust|fill)\w*~(?:\w+~)?(?:memory|disk|stack) amplification
""")
ENEMY = any_word(r"malicious(?:ly)? attack(?:s|ers?)? untrusted spoof\w* forge(?:d|ry) tamper\w*")
# A subject that says what is no longer let through.
NARROWING = any_word(r"""
    only must require[sd]? caps? truncat\w+ clamp\w* bound(?:s|ed)? inside outside within
    (?:in)?valid unknown too oversized plain~text check(?:s|ing)? confin\w+ strip\w*
""")
# A failure that input can bring about, which is a hole if the input is a stranger's.
FAILURE = any_word(r"""
    crash\w* panic(?:s|ked|king)? hangs? null~?(?:pointer|ptr)\w* deref\w* divi\w+~by~(?:zero|0) fpe
    (?:infinite|endless)~(?:loop|recursion)s? stack~overflows? out~of~memory oom uninitiali[sz]ed
    malformed (?:huge|very~(?:long|large)|too~(?:long|large|many)|excessive\w*) fuzz\w* slow
""")
DEFENCE = any_word(r"""
    prevent\w* enforc\w+ escap(?:e|es|ed|ing) saniti[sz]\w+ mitigat\w+ protect\w* restrict\w*
    reject\w* disallow\w* forbid\w* den(?:y|ies) refus\w+ (?:rate~?)?limit(?:s|ing)? throttl\w+
    validat(?:e|es|ed|ion|ing) verif(?:y|ies|ication) guard defen[cs]e harden\w* redact\w*
    invalidat\w+ revok\w+ discard sandbox\w* (?:white|allow|black|deny|block)~?list\w*
    ^(?:\w+:~)?(?:block|bound|cap|confine|expire|require) only~allow tighten\w* html~entities
    (?:don.?t|do~not|never)~(?:allow|trust|expose|accept|leak|load|log|send|follow)
    (?:avoid|stop)~(?:\w+~)?(?:expos|leak|logg|trust|execut|eval)\w* mask(?:s|ed|ing)? stricter
    (?:add\w*|missing)~(?:\w+~){1,2}check(?:s|ing)?
    (?:percent|url|html)~encod\w+ bounds?~check\w* constant~time
""")
SENSITIVE = any_word(r"""
    o?auth[nz]? (?:un)?authori[sz]\w+ authenticat\w+ permissions? privileg\w+ credentials? acls?
    passwords? secrets? log~?(?:in|out) sessions? cookies?
    (?:access|api|auth|reset)~(?:token|key)s? jwt 2fa mfa otp ssh tls ssl certificates? certs? cors
    csp origin cross~(?:host|domain) redirect\w* access~control symlinks? content~type x~forwarded
    control~char\w+ saniti[sz]\w+ saml oidc open~?id ldap hmac nonces? encrypt\w* decrypt\w*
    private~keys? null~bytes? crlf (?:host|referr?er)~headers? pickle eval (?:safe|yaml)~load
    exec~file shell=true upload\w* mime~types? tenants? owner(?:ship)? signatures? bearer
""")
FIX = lazy_regex(
    r"^\W*(?:fix|bugfix|hotfix|patch)|\b(?:fix(?:es|ed|ing)?|patches|revert\w*)\b|修复", re.I
)
# A subject that announces something other than a repair.
ROUTINE = lazy_regex(
    r"(?i)^\W*(?:feat|docs?|tests?|style|ci|build|refactor|perf)\b(?:\([^)]*\))?!?:"
    r"|\b(?:typos?|lint\w*|flake8|pep ?8|docs?|documentation|docstrings?|readme|renam\w+"
    r"|refactor\w*|deprecat\w+|support|translat\w+|reformat\w*|type (?:hints?|annotations?))\b"
)
# What is prevented or limited is a nuisance, and no attack.
MUNDANE = any_word(r"""
    flak(?:y|es?|iness) windows macos ci deadlock\w* duplicat\w+ warnings? noise noisy flicker\w*
    coverage unit~tests? accidental\w* confus\w+ stale spurious false~positives? shutdown clean~?up
""")
BULK = lazy_regex(
    r"(?i)^\W*(?:feat|refactor|perf|chore|implement|introduce|rewrite|migrate|release|prepare"
    r"|bump version|v?\d+\.\d+)"
)
# Such a message quotes other projects' release notes.
DEPENDENCY_UPDATE = lazy_regex(
    r"(?i)\bbump\w* .* from \S+ to \S+|\bbump the .* group|\(deps(?:-dev)?\)|dependabot|renovate"
    r"|\bupdate (?:dependency|module) \S+ to |^\[snyk\]"
    r"|\b(?:p?npm|yarn|cargo|pip|bundler?)[ -]audit|\bvulnerable (?:\w+ )?(?:dependenc|package)"
    r"|\b(?:dependency|transitive) (?:\w+ )?vulnerab"
)
# A fix often sets these too, and they protect nothing: a version, a linter's attribute, a type,
# a bare declaration, a line of prose.
BOOKKEEPING = lazy_regex(
    r"""(?i)[^=(]{0,60}(?<![a-z])(?<!tls_)(?<!ssl_)(?<!min_)(?<!minimum_)"""
    r"""version(?:_?info)?[\W_]{0,8}"""
    r"""[=:\s]\W{0,3}(?:\w+\()?v?\d+[.,] ?\d"""
    r"""|\s*(?:#!?\[(?:allow|warn|expect)\(|@SuppressWarnings)"""
    r"""|\s*(?:(?:export )?(?:type \w+(?:<.*>)? =|interface \w)|\w+\?: [\w<>\[\] |]+[;,]?\s*$)"""
    r"""|\s*(?:var|let) \w+(?::? [\w.*\[\]]+)?;?\s*$"""
    r"""|[\s*-]*(?:[a-z']+[,.:]? ){8}"""
)
PAYLOAD = lazy_regex(
    r"<script|javascript:|\bon(?:error|load)=|alert\(|\.\./\.\./(?:\.\./)*etc|%2[eE]%2[eE]"
    r"|\.\.%2[fF]"
    r"|/etc/passwd|__proto__|%0[dD]%0[aA]|%00|&lt;(?:script|img|svg|b&)|<!ENTITY|169\.254\.169"
    r"|__import__|__globals__|__subclasses__|(?:[;&|`]|\$\() ?touch |constructor\W{1,4}prototype"
    r"|[\"'] \* \(?(?:\d[\d_]{4}|10 ?\*\*)|\.repeat\((?:\d{5}|\de\d)"
    r"|(?i:\bevil|attacker|malicious|polluted|pwned|hacked|' or '?1|drop table)"
)
