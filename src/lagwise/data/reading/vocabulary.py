"""What the names of columns mean, in the languages of the larger markets."""

import re
import unicodedata
from functools import lru_cache

# Within a role, an earlier word is the better choice.
_WORDS = {
    "date": """date datetime timestamp tradedate tradingdate dlycaldt mthcaldt caldt datadate
        observationdate dates day asof asofdate pricedate timeperiod period month week year yyyymm
        yyyymmdd opentime windowstart gmttime localtime unix epoch ts dt datum fecha data dato tarih
        tanggal дата 日期 交易日期 日付 날짜 일자""",
    "time": "time timem tradetime timeofday zeit uhrzeit heure hora ora czas время 时间 時間 時刻",
    "asset": """permno lpermno gvkey ticker symbol asset tic tickers symbols sym instrument security
        secid assetid securityid stockid stock ric isin cusip sedol tscode code id pair coin
        contract variable series name company wkn symbole simbolo titre valor ativo тикер 代码
        股票代码 コード 종목코드""",
    "adjusted": """adjclose adjustedclose closeadj closeadjusted adjusted adjcloseprice
        adjustedcloseprice adjustedclosingprice adjprice adjustedprice adjprc adjustmentclose
        totalreturnindex totreturnindexgrossdvds bereinigterschlusskurs schlusskursbereinigt
        adjschluss clotureajustee coursdeclotureajuste cierreajustado fechamentoajustado
        chiusuraaggiustata 調整後終値 수정종가""",
    "close": """close closelast closeprice closingprice closing pxlast prc dlyprc mthprc prccd prccm
        trdprc1 priceclose tradeclose dlyclose clspric closeunadj
        settle settlement settlementprice lastprice schlusskurs schluss zuletzt letzter cloture
        fermeture dernier cierre ultimo fechamento chiusura slot slotkoers laatste zamkniecie
        ostatnio stangning slutkurs kapanis simdi terakhir закрытие цена 收盘 收盘价 收盤 收盤價
        終値 종가""",
    "price": "price last prices px nav kurs cours prix precio preco prezzo koers",
    "return": """ret dlyret mthret return returns totalreturn dailyreturn simplereturn logreturn
        logret rendite rendement retorno retx dlyretx mthretx pctchange changepercent pctchg""",
    "open": """open openprice opening pxopen erster eroffnung eroffnungskurs ouverture ouv apertura
        abertura otwarcie acilis открытие откр 开盘 开盘价 開盤 始値 시가
        openprc dlyopen prcod opnpric""",
    "high": """high highprice pxhigh max hoch hochst haut plushaut maximo maxima massimo hoog
        najwyzszy yuksek максимум макс 最高 最高价 高値 고가 askhi dlyhigh prchd hghpric""",
    "low": """low lowprice pxlow min tief tiefst bas plusbas minimo minima laag najnizszy dusuk
        минимум мин 最低 最低价 安値 저가 bidlo dlylow prcld lwpric""",
    "volume": """volume vol dlyvol mthvol pxvolume totalvolume sharestraded cshtrd stucke volumen
        volumi acvoluns tradevolume wolumen hacim объем 成交量 交易量 出来高 거래량
        cshtrm tottrdqty ttltradgvol""",
    "bid": "bid bidprice pxbid dlybid bestbid bidclose closebid",
    "ask": "ask askprice pxask dlyask bestask askclose closeask offer",
    # Cumulative factors that a price is divided or multiplied by; and one that may be either.
    "divisor": "ajexdi ajexm cfacpr dlycumfacpr mthcumfacpr",
    "multiplier": "trfd trfm",
    "factor": "adjfactor adjustmentfactor adjustfactor cumadjfactor",
    "split": "split splits splitratio splitfactor splitcoefficient",
    "dividend": "dividend divcash dividendamount exdividend dividends",
    "delisting": "dlret delistingreturn delret dlretx",
    "detail": """pxmid vwap change netchange marketcap mktcap curmktcap stocksplits turnover
        openinterest sharesoutstanding sma ema rsi macd atr signal""",
    "value": "value val obsvalue level wert valeur",
}


@lru_cache(maxsize=4_096)
def key(label: str) -> str:
    """A name without its case, accents, padding, punctuation, numbering and unit in brackets."""
    bare = re.sub(r"^\d\. |(?<=\w)\s*[(\[].{0,20}[)\]]\s*$", "", label[:80])
    folded = bare.upper().casefold()  # by way of capitals, where a Turkish dotless i is an I
    letters = unicodedata.normalize("NFKD", folded.replace("%", "percent"))
    return "".join(filter(str.isalnum, letters))


_MEANINGS = {
    key(word): (role, rank)
    for role, words in _WORDS.items()
    for rank, word in enumerate(words.split())
}


@lru_cache(maxsize=1 << 14)
def _meaning(label: str) -> tuple[str, int]:
    average = re.fullmatch(r"(?:[se]?ma|rsi|atr)\d+", word := key(label))  # as in MA20
    return _MEANINGS.get(word, ("detail" if average else "", 0))


def role(label: str) -> str:
    """What a column of this name holds, such as "close"; empty for any other name."""
    return _meaning(label)[0]


def named(labels: list[str], *roles: str) -> list[int]:
    """The places of the labels that have one of `roles`, best first."""
    found = [(_meaning(label), place) for place, label in enumerate(labels)]
    ranked = sorted((roles.index(r), rank, place) for (r, rank), place in found if r in roles)
    return [place for *_, place in ranked]


PRICES = ("adjusted", "close", "price")
FIELDS = (*PRICES, "return", "open", "high", "low", "volume", "value")
FACTORS = ("divisor", "multiplier", "factor", "split", "dividend")
DETAILS = ("bid", "ask", *FACTORS, "delisting", "detail")
