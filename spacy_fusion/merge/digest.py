"""The candidates for a summary of several documents, and the citations and conflicts of what is then written."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from spacy_fusion.merge.clusters import Cluster, Contradicts, Dispute, find_clusters
from spacy_fusion.merge.stories import Report, find_stories, without_copies
from spacy_fusion.records import Candidate, Conflict, Sentence, Source, SummarySentence

_FUSION_BONUS = 1.02
_MIN_ADDED = 2  # content words that make a second wording worth fusing in
_MAX_FUSED_WORDS = 70
_DISAGREEMENTS = {
    "number": "the documents disagree on a number",
    "date": "the documents disagree on a date",
    "negation": "one document denies what another states",
    "contradiction": "the documents contradict each other",
}


class Digest:
    """Every choice is made in the order of the documents' texts, so the order of the files can change none."""

    def __init__(self, reports: Sequence[Report], contradicts: Contradicts) -> None:
        self._given = {report.sentences[0].doc: position for position, report in enumerate(reports)}
        self.stories = find_stories(sorted(reports, key=lambda report: [one.text for one in report.sentences]))
        self.places: dict[Sentence, int] = {}
        self.rivals: dict[Sentence, set[Sentence]] = {}  # of each leader, those that disagree with it
        self._clusters: list[Cluster] = []
        self._disputes: list[Dispute] = []
        self._shown_at: dict[Sentence, tuple[int, int]] = {}
        largest = max(len(without_copies(story)) for story in self.stories)
        for story in self.stories:
            clusters, disputes = find_clusters(story, contradicts)
            best, *others = clusters
            # Every story gets its best sentence, and the one that most documents tell gets most of the rest.
            share = len(without_copies(story)) / largest
            self._clusters += [best, *(replace(cluster, worth=cluster.worth * share) for cluster in others)]
            self._disputes += disputes
            self._place(story, clusters, disputes)
        self._disputed = {side: dispute.kind for dispute in reversed(self._disputes) for side in dispute.sides}
        self._cluster_at = {(one.doc, one.start): cluster for cluster in self._clusters for one in cluster.members}

    def members(self) -> Iterator[tuple[Sentence, ...]]:
        return (cluster.members for cluster in self._clusters)

    def candidates(self, unfusable: Set[Sentence]) -> Iterator[Candidate]:
        """Each cluster's leader, alone and with the member that adds most. A conflict's sides are worth the same."""
        worth = {cluster.members[0]: cluster.worth for cluster in self._clusters}
        for cluster in self._clusters:
            leader, *others = cluster.members
            yield Candidate((leader,), max(worth[one] for one in [leader, *self.rivals.get(leader, ())]))
            partners = [one for one in others if one not in unfusable and _is_worth_fusing(leader, one)]
            if partners and leader not in unfusable and leader not in self.rivals:
                partner = max(partners, key=lambda one: len(one.stems - leader.stems))
                yield Candidate((leader, partner), cluster.worth * _FUSION_BONUS)

    def cited(self, written: Sequence[SummarySentence]) -> tuple[SummarySentence, ...]:
        """Each also cites, after what it drew on, every sentence that says the same."""

        def leaders_cluster(sentence: SummarySentence) -> Cluster:
            found = (self._cluster_at.get((source.doc, source.start)) for source in reversed(sentence.sources))
            return next(filter(None, found))

        def place(sentence: SummarySentence) -> tuple[int, ...]:
            members = leaders_cluster(sentence).members
            return *self._shown_at[members[0]], min(self._given[member.doc] for member in members)

        def with_echoes(sentence: SummarySentence) -> SummarySentence:
            cluster = leaders_cluster(sentence)
            drawn_on = {(source.doc, source.start) for source in sentence.sources}
            echoes = self._in_given_order([one for one in cluster.members if (one.doc, one.start) not in drawn_on])
            sources = (*sentence.sources, *echoes)
            if all(source.text == sources[0].text for source in sources):  # no copy comes before another
                sources = tuple(sorted(sources, key=lambda source: self._given[source.doc]))
            return replace(sentence, sources=sources, fallback=self._dispute_in(cluster) or sentence.fallback)

        return tuple(map(with_echoes, sorted(written, key=place)))

    def conflicts(self) -> tuple[Conflict, ...]:
        """All of them, whether or not the summary has room for their sentences."""
        conflicts = (Conflict(dispute.kind, self._in_given_order(dispute.sides)) for dispute in self._disputes)
        return tuple(sorted(conflicts, key=lambda one: (self._given[one.sides[0].doc], one.sides[0].start)))

    def _dispute_in(self, cluster: Cluster) -> str | None:
        return next((_DISAGREEMENTS[self._disputed[one]] for one in cluster.members if one in self._disputed), None)

    def _in_given_order(self, sentences: Sequence[Sentence]) -> tuple[Source, ...]:
        return tuple(one.source for one in sorted(sentences, key=lambda one: (self._given[one.doc], one.start)))

    def _place(self, story: Sequence[Report], clusters: Sequence[Cluster], disputes: Sequence[Dispute]) -> None:
        """The reports' openings come first, and then each report in turn. The sides of a conflict stand together."""
        docs = list(dict.fromkeys(cluster.members[0].doc for cluster in clusters))  # that of the best sentence first
        openings = {report.sentences[0] for report in story}
        leader_of = {member: cluster.members[0] for cluster in clusters for member in cluster.members}
        keys = {
            leader: (openings.isdisjoint([leader, *others]), docs.index(leader.doc), leader.start)
            for leader, *others in (cluster.members for cluster in clusters)
        }
        for dispute in disputes:
            leaders = [leader_of[side] for side in dispute.sides]
            keys.update(dict.fromkeys(leaders, min(keys[leader] for leader in leaders)))
            for leader in leaders:
                self.rivals.setdefault(leader, set()).update(set(leaders) - {leader})
        first_given = min(self._given[report.sentences[0].doc] for report in story)
        first_at: dict[object, int] = {}
        for leader in sorted(keys, key=keys.__getitem__):
            self.places[leader] = len(self.places)
            self._shown_at[leader] = first_given, first_at.setdefault(keys[leader], len(first_at))


def _is_worth_fusing(leader: Sentence, other: Sentence) -> bool:
    is_short = leader.word_count + other.word_count <= _MAX_FUSED_WORDS
    return is_short and len(other.stems - leader.stems) >= _MIN_ADDED and not (leader.is_speech or other.is_speech)
