"""English word lists."""

# Words that say nothing of a topic, and are nobody's name.
_COMMON = """
about above actually after afternoon again against ago all almost along already alright also
although always and another any anybody anyone anything anyway are aren around ask asked away back
bad basically because been before being below best better between big bit both but came can cannot
come comes coming could couldn couple definitely did didn does doesn doing don done down during each
either else enough even ever every everybody everyone everything exactly few fine first for from get
gets getting give goes going gonna good got gotcha great guess guys had hadn has hasn have haven
having he hello her here hers herself hey him himself his hmm how however into isn it its itself
just keep kind know last later least less let like little look looks lot made make makes making many
may maybe mean might mine more morning most mostly much must myself need needs never next nice no
nobody none nor not nothing now off oh ok okay once one only other others our ours out over own
people perfect perhaps please pretty probably put quite rather really right roughly said same saw
say saying says see seem seems seen shall she should shouldn since so some somebody someone
something sometimes sorry sort sounds still stuff such sure take talk tell than thank thanks that
the their them themselves then there these they thing things think this those though thought through
thus time times today told tomorrow too took try trying uhh umm under until upon use usually very
wanna want wanted was wasn way we well went were weren what whatever when where whether which while
who whom whose why will with within without won would wouldn yeah yep yes yet you your yours
yourself
"""
COMMON = frozenset(_COMMON.split())

# "I'll send" is a commitment; "I'll say", "I'll bet" and "I'll be" are only talk.
_WORK_VERBS = """
add analy[sz]e arrange ask assign audit automate benchmark book build buy call cancel change chase
check circulate clean close collect compile complete configure confirm contact convert coordinate
create deliver deploy design distribute do_(?:it|that|the|this) document double-check draft draw_up
e-?mail escalate estimate evaluate file fill finali[sz]e find_out finish fix follow_up forward
gather get_(?:back|it|that|the|you|a|an|in_touch) handle have_(?:it|that|the|a) hire implement
inform inspect install interview investigate invite lead let_\\w+_know look_(?:into|after)
make_(?:sure|the|a) measure merge message migrate move negotiate notify open_an? order organi[sz]e
outline own patch pay pick_(?:it|that|this|up) ping post prepare prescribe present print proofread
publish pull put_(?:together|it|in|the) reach_out rebuild record recruit redo refactor refer release
remind remove renew replace report request reschedule research reserve restore review revise rewrite
roll run schedule send set_(?:\\w+_)?up share ship sign sort speak_(?:to|with) submit summari[sz]e
survey sync take_(?:care|that|this|it|on|over|the|a_look) talk_(?:to|with) tell_(?:the|them|him|her)
test track translate update upgrade upload verify work_on write
"""
WORK_VERBS = [verb.replace("_", " ") for verb in _WORK_VERBS.split()]

# The work verbs that a thing can be the subject of, too: "Prices will change".
_VERBS_OF_THINGS = """
add build change close complete create deploy finish lead merge migrate move pay release
remove renew replace roll run ship sync update upgrade
"""
VERBS_OF_THINGS = _VERBS_OF_THINGS.split()

# Any other verb may be work too, given an object or a time. These never are.
_TALK_VERBS = """
admit agree assume be begin believe bet eat explain feel forget give_(?:an|it) grab grant guess
have_a_(?:look|guess|coffee) have_to hope keep leave like love mention miss need never not pass play
probably quote read remember repeat say second see show skip start stop take talk tell think try
wait
"""
TALK_VERBS = [verb.replace("_", " ") for verb in _TALK_VERBS.split()]
