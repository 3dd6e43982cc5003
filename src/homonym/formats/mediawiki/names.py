"""Names that mean something in wikitext, and that a dump's header does not list."""


def _names(listing: str) -> frozenset[str]:
    return frozenset(name.replace("_", " ") for name in listing.split())


# The English names of the namespaces work in every wiki.
FILE_NAMESPACES = _names("file image")
CATEGORY_NAMESPACES = _names(
    "category catégorie categoria categoría categorie kategorie kategoria kategori kategória luokka категория "
    "категорія категорија 分类 分類 カテゴリ 분류 تصنيف رده קטגוריה"
)
OTHER_NAMESPACES = _names(
    "media special talk user user_talk project project_talk file_talk image_talk mediawiki mediawiki_talk template "
    "template_talk help help_talk category_talk module module_talk portal portal_talk wikipedia wikipedia_talk wp wt "
    "benutzerin utilisatrice usuaria usuária участница вп"
)
# As in [[H:IPA]]. With a space after the colon, it is an article's title: [[T: The Magazine]].
SHORTCUT_PREFIXES = _names(
    "cat ct dw h hd lta mos p pd pj pr t tm u ut vp wd bd wikiproject к п про т у ш оп оу оа βπ وب وپ वि વિ וק 위키 백"
)
# These tell a file from an article under any alias of the file namespace.
FILE_EXTENSIONS = _names("jpg jpeg png gif svg tif tiff webp xcf bmp ogg oga ogv webm mp3 mp4 wav flac mid pdf djvu")

INTERWIKI_PREFIXES = _names(
    "w wikt wiktionary n wikinews b wikibooks q wikiquote s wikisource v wikiversity voy wikivoyage species "
    "wikispecies d wikidata c commons m meta metawikipedia mw wikimedia foundation wmf incubator phab bugzilla "
    "wikitech wikia wikicities wikitravel memoryalpha meatball google doi arxiv rfc imdbtitle imdbname iarchive"
)
LANGUAGE_PREFIXES = _names(
    "aa ab ace af ak als am an ang ar arc ary arz as ast av ay az azb ba bar bat-smg bcl be be-tarask be-x-old bg bh "
    "bi bm bn bo bpy br bs bug bxr ca cbk-zam cdo ce ceb ch cho chr chy ckb co cr crh cs csb cu cv cy da de diq dk "
    "dsb dv dz ee el eml en eo es et eu ext fa ff fi fiu-vro fj fo fr frp frr fur fy ga gan gd gl glk gn got gu gv ha "
    "hak haw he hi hif ho hr hsb ht hu hy hz ia id ie ig ii ik ilo io is it iu ja jbo jv ka kaa kab kg ki kj kk kl km "
    "kn ko kr ks ksh ku kv kw ky la lad lb lbe lg li lij lmo ln lo lt lv map-bms mdf mg mh mhr mi min minnan mk ml mn "
    "mo mr ms mt mus my myv mzn na nah nap nb nds nds-nl ne new ng nl nn no nov nrm nv ny oc om or os pa pag pam pap "
    "pdc pi pih pl pms pnb ps pt qu rm rmy rn ro roa-rup roa-tara ru rw sa sah sc scn sco sd se sg sh si simple sk sl "
    "sm sn so sq sr ss st stq su sv sw szl ta te tet tg th ti tk tl tlh tn to tokipona tpi tr ts tt tum tw ty udm ug "
    "uk ur uz ve vec vi vls vo wa war wo wuu xal xh yi yo za zea zh zh-classical zh-cn zh-min-nan zh-tw zh-yue zu"
)

REDIRECT_WORDS = _names(
    "redirect weiterleitung redirection redirección redireccion redirecionamento rinvia rinvio doorverwijzing patrz "
    "przekieruj omdirigering ohjaus uudelleenohjaus přesměruj átirányítás yönlendirme yönlendir alih đổi "
    "перенаправление перенапр перенаправлення пренасочване виж преусмери ανακατευθυνση 重定向 転送 リダイレクト "
    "넘겨주기 تحويل تغییرمسیر הפניה"
)

# As in "Vellin (disambiguation)". Many of these, as templates, are the hatnotes of articles.
DISAMBIGUATION_SUFFIXES = _names(
    "disambiguation begriffsklärung homonymie desambiguación desambiguação desambiguació disambigua doorverwijspagina "
    "ujednoznacznienie rozcestník rozlišovacia_stránka egyértelműsítő_lap täsmennyssivu olika_betydelser flertydig "
    "andre_betydninger dezambiguizare anlam_ayrımı disambiguasi định_hướng apartigilo argipena razdvojba aðgreining "
    "значения значення пояснение вишезначна_одредница αποσαφήνιση 消歧义 消歧義 曖昧さ回避 동음이의 توضيح "
    "ابهام‌زدایی פירושונים बहुविकल्पी แก้ความกำกวม"
)
# Only those that are known to mark a page, and to mean nothing else in any language.
DISAMBIGUATION_TEMPLATES = _names(
    "disambiguation disambig disamb dab disambiguation_page disambig-cleanup disambiguation_cleanup hndis "
    "hndis-cleanup geodis numberdis mathdab roaddis schooldis hospitaldis tladisambig tla-disambig 2lcdisambig "
    "letter-numbercombdisambig letter-number_combination_disambiguation human_name_disambiguation "
    "place_name_disambiguation school_disambiguation airport_disambiguation call_sign_disambiguation "
    "number_disambiguation mathematical_disambiguation species_latin_name_disambiguation station_disambiguation "
    "biology_disambiguation genus_disambiguation hospital_disambiguation road_disambiguation begriffsklärung "
    "homonymie desambiguación desambiguação desambiguació desambig disambigua disambiguasi doorverwijspagina dpintro "
    "ujednoznacznienie rozcestník rozlišovacia_stránka razločitev razdvojba egyért täsmennyssivu förgrening "
    "fleirtyding fleiri_týdningar aðgreining dezambiguizare anlam_ayrımı dəqiqləşdirmə apartigilo argipen discretiva "
    "неоднозначность многозначность неоднозначність вишезначна_одредница αποσαφήνιση aimai 曖昧さ回避 消歧义 消歧義 "
    "消除歧义 消除歧義 ابهام‌زدایی פירושונים แก้กำกวม பக்கவழி_நெறிப்படுத்தல் అయోమయ_నివృత్తి দ্ব্যর্থতা_নিরসন "
    "disambigg disambign багатозначність неадназначнасць неадназначнасьць појаснување višeznačna_odrednica "
    "desambiguacion strona_ujednoznaczniająca täpsustuslehekülg trang_định_hướng nyahkekaburan gwahaniaethu "
    "dubbelsinnig kthjellim αποσαφ երկիմաստ მრავალმნიშვნელოვანი 消歧义页 동음이의어 बहुविकल्पी_शब्द ದ್ವಂದ್ವ_ನಿವಾರಣೆ"
)
LOCAL_DISAMBIGUATION_TEMPLATES = {
    "ar": _names("توضيح"),
    "bg": _names("пояснение"),
    "bs": _names("čvor"),
    "da": _names("flertydig"),
    "en": _names("2lc 2cc 3cc 3lc 4la 4lc 4cc 5cc"),
    "fi": _names("täsmennys"),
    "ko": _names("동음이의"),
    "nb": _names("peker flertydig"),
    "nl": _names("dp"),
    "no": _names("peker flertydig"),
    "sv": _names("gren"),
}
# Each is both a template and a title's suffix. Wikis do not count these lists among their disambiguation pages.
NAME_LISTS = _names("surname given_name etternavn efternamn förnamn patronymie список_однофамильцев")

# Templates whose words belong to the sentence around them.
LAST_ARGUMENT_TEMPLATES = _names(
    "lang langx transl transliteration nowrap nobr small smaller big larger sic em strong var mvar math sub sup "
    "smallcaps polytonic unicode nts sort langue llang"
)
FIRST_ARGUMENT_TEMPLATES = _names(
    "abbr tooltip nihongo ruby 読み仮名 要出典範囲 formatnum: formatnombre: zahlenformat: lc: uc: lcfirst: ucfirst: "
    "flagu lang-grc lang-orv lang-en-short"
) | {f"lang-{code}" for code in LANGUAGE_PREFIXES}
QUANTITY_TEMPLATES = _names("convert cvt unité nombre")
SIGN_TEMPLATES = {
    " ": _names("nbsp nnbsp spaces thinsp"),
    "–": _names("ndash en_dash"),
    "—": _names("mdash mdashb em_dash"),
    " – ": _names("snd snds spnd sndash spaced_ndash spaced_en_dash"),
    " · ": _names("· dot middot"),
    " • ": _names("• bull"),
    "-": _names("nbhyph"),
    "=": _names("="),
    "'": _names("'"),
    "'s": _names("'s"),
    "ʻ": _names("okina"),
    "": _names("shy wbr zwj zwsp"),
}

# Templates that are links, by the numbers of the arguments that are their target and their label. 0 is none.
LINK_TEMPLATES = {
    (1, 0): _names("link-interwiki 임시링크"),
    (1, 2): _names("w wikipedia_link нп нп3 нп5 не_перекладено не_переведено не_переведено_3 не_переведено_5"),
    (1, 3): frozenset(f"link-{code}" for code in LANGUAGE_PREFIXES),
    (3, 4): _names("tsl translink"),
}
LOCAL_LINK_TEMPLATES = {
    "fr": {(1, 0): _names("lien")},
    "ru": {(1, 2): _names("iw")},
    "uk": {(1, 2): _names("iw")},
    "zh": {(1, 3): _names("le")},
}
# Those that need more: target|other languages or the reverse, country or code, and given name|surname|target.
TRANSLATION_TEMPLATES = _names("ill illm interlanguage_link interlanguage_link_multi 仮リンク")
FLAG_TEMPLATES = _names("flag flagcountry flaglist")
NAME_TEMPLATES = _names("sortname")
LABEL_ARGUMENTS = _names("lt= label= name= text= texte= tekst= текст=")
TARGET_ARGUMENTS = _names("треба= надо=")
LOCAL_TARGET_ARGUMENTS = {"fr": _names("fr=")}  # elsewhere, it is the title in another wiki

COORDINATE_TEMPLATES = _names(
    "coord coordinate coor_title_d coor_title_dm coor_title_dms coor_at_d coor_at_dm coor_at_dms"
)

# Languages for which MediaWiki has rules of its own.
WITH_DOTTED_I = _names("tr az kaa gag kiu lzz")
WITH_VARIANTS = _names("zh gan wuu sr sh kk uz ku tg crh iu shi tly ban")
WITHOUT_TRAILS = _names("zh gan wuu lzh hak cdo nan hsn ii za ami pwn szy tay trv")
WITHOUT_OWN_TRAILS = _names("arc as bh bho dty dv kn ks ne new nqo pi pnb ps sd si tcy ug")

HIDDEN_TAGS = _names(
    "ref references math chem ce hiero timeline score graph gallery imagemap syntaxhighlight source includeonly "
    "templatedata mapframe maplink inputbox categorytree indicator dynamicpagelist dpl script style youtube"
)
LITERAL_TAGS = _names("nowiki pre")
BLOCK_TAGS = _names(
    "br hr p div center blockquote poem ul ol li dl dt dd table caption thead tbody tr td th h1 h2 h3 h4 h5 h6 tabber"
)
INLINE_TAGS = _names(
    "a b i u s em strong big small sub sup tt code kbd samp var cite dfn abbr q span font strike del ins mark bdi bdo "
    "ruby rb rp rt time data wbr noinclude onlyinclude section templatestyles translate languages"
)
