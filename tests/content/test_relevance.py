import pytest

from crawler.content.document import Document
from crawler.content.relevance import DEFAULT_THRESHOLD, BestFirst, Bm25Filter, page_text
from crawler.errors import UsageError
from tests.benchmarks.content import PYTHON, asyncio_pages

URL = "http://solar.test/"


@pytest.mark.parametrize(
    ("topic", "relevant", "other"),
    [
        ("the solar panels", "A Solar panel on a roof", "The cat is on the roof"),
        ("batteries", "One battery", "A batter"),
        ("crawling", "It crawled the site", "A crawfish"),
        ("news", "The news", "A new day"),
        ("café", "CAFE\u0301 du coin", "Cafeteria"),
        ("C++", "Modern C++", "Modern C"),
        ("погода", "Погода на завтра", "Новости спорта"),
        ("机器学习", "我们研究机器学习的方法", "今天天气很好"),
        ("猫", "私は猫が好きです", "私は犬が好きです"),
        ("검색", "검색을 시작합니다", "날씨가 좋습니다"),
        ("किताब", "यह किताब अच्छी है", "कुत्ता बहुत तेज़ है"),
    ],
)
def test_filter_tells_pages_apart(topic, relevant, other):
    bm25 = Bm25Filter(topic, DEFAULT_THRESHOLD)
    assert bm25.reject(URL, "", relevant) is None
    assert bm25.reject(URL, "", other) == "relevance 0 is under 0.3"


def test_score_grows_with_evidence_and_keeps_no_history():
    bm25, filler = Bm25Filter("solar", 0), "word " * 999
    pages = [("", filler * 9 + "solar"), ("", filler + "solar"), ("Solar", filler), ("Solar", "solar " * 999)]
    scores = [bm25.score(URL, *page) for page in pages]
    assert 0 < scores[0] < scores[1] < scores[2] < scores[3] < 1
    assert scores[1] == pytest.approx(1 / 2.2) == bm25.score(URL, *pages[1])


def test_a_topic_needs_words():
    with pytest.raises(UsageError, match="`topic` has no words"):
        BestFirst("?!")


def test_page_text_leaves_out_navigation():
    assert page_text(Document("<nav>solar</nav><p>wind<script>solar</script>", URL)) == "wind"


def test_best_first_orders_by_relevance_then_depth():
    rank = BestFirst("solar panels").rank
    ranks = [
        rank(f"{URL}solar_panel", "", 1),
        rank(f"{URL}solar%20panel", "", 500),
        rank(URL, "Solar panels", 1),
        rank(URL, "Panels", 1),
        *(rank(URL, "Wind", depth) for depth in range(1, 501)),
    ]
    assert ranks == sorted(set(ranks))
    assert (ranks[0], ranks[-1]) == (0, 511)


@pytest.mark.skipif(not PYTHON.is_dir(), reason="needs python3.11-doc")
def test_best_first_finds_the_asyncio_pages():
    found, total = asyncio_pages(BestFirst("asyncio").rank)
    assert found >= 0.75 * total > 0
