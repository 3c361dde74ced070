# The list builtin:abuse. docs/blocking.md says how its words combine.
# Entries are separated by commas, and a * stands for any ending. Chinese, Japanese and Korean ones match anywhere.

sexual:
  # These hardly mean anything else.
  certain: >-
    porn*, blowjob*, handjob*, gangbang*, cumshot*, masturbat*, fellatio, cunnilingus, childporn*, kinderporn*,
    pedoporn*, pédoporn*, porr, porrfilm*, barnporr*, порно*, минет*, мастурбац*,
    色情, 性交, 做爱, 做愛, 口交, 肛交, 淫乱, 淫亂, 无码, 無碼, 無修正, ポルノ, 中出し, 포르노, 야동, 성교
  # These also stand in ordinary titles.
  possible: >-
    sex, sexy, sexual*, xxx, nude, nudes, nudity, nudist*, naked, erotic*, erotik*, fuck*, rape, raped, raping, incest*,
    molest, molested, molesting, anal, orgasm*, orgy, pussy, hentai, striptease,
    nackt*, fick, ficken, gefickt, inzest, vergewaltig*, sexe, sexuel*, nue, nues, érotique*, viol, violée,
    sexo, desnud*, erótic*, follando, violada, violación, nua, nuas, pelada, peladas, estupr*, sesso, sessual*, nuda, nudi,
    stupr*, seks, naakt*, nago, naken, nakna, szex*, meztelen*, секс*, голая, голые, голый, обнаж*, эроти*, инцест*, изнасил*, трах*,
    裸体, 裸體, 裸照, 全裸, 性爱, 性愛, 强奸, 強姦, 乱伦, 亂倫, 猥亵, 猥褻, セックス, ヌード, レイプ, 섹스, 누드, 강간

minor:
  certain: >-
    preteen*, pre teen, pre teens, underage*, under age, prepubescent*, preadolescent*, toddler*, pedo, paedo, pedophil*,
    paedophil*, childporn*, kinderporn*, pedoporn*, pédoporn*, minderjährig*, minderjarig*, pädophil*, pédophil*, pedofil*,
    pedófil*, menor de edad, menores de edad, menor de idade, menores de idade, minorenn*, nieletni*,
    minderårig*, barnporr*, kiskorú*,
    малолет*, несовершеннолет*, педофил*, 幼女, 幼童, 幼男, 女児, 男児, 未成年, 미성년
  possible: >-
    child, childs, children, childrens, kid, kids, kiddie*, kiddy, minors, infant, infants, little girl*, little boy*,
    schoolgirl*, schoolboy*, kinder, kindern, kleinkind*, kinderen, enfant, enfants, fillette*, mineure, mineures,
    niña, niño, niñas, niños, ninas, ninos, infantil, infantiles, criança*, crianca*, bambin*, dzieci, dziecko,
    barnen, småbarn, gyerek*, gyermek*,
    дети, детей, детьми, детск*, ребенок, ребёнок, ребенк*, ребёнк*, школьниц*, школьник*,
    儿童, 兒童, 児童, 女童, 男童, 小孩, 小学生, 小學生, 中学生, 中學生, 初中生, 子供, 子ども, 아동, 어린이, 초등학생, 중학생

# What follows a number under 18. A + means that no space may stand before it.
age:
  certain: >-
    +yo, y o, yr old*, yrs old, year old*, years old, jährig*, jaehrig*, jahre alt, jarig*, añitos, aninhos, +enne, årig*, år gammal, éves,
    летняя, летней, летнюю, летний, летнего, letnia, 岁, 歲, 歳, 才, 살
  # These are as often a length of time, or another word.
  possible: yo, +yr, +yrs, ans, años, anos, anni, jahre, jaar, lat, лет, 세

# Names in which those words mean something else.
harmless: >-
  sex education, sexual education, sex ed, about sex, same sex, opposite sex, sex pistols, sex and the city,
  sex the city, naked gun, naked lunch, naked eye, naked brothers, food porn, porno graffitti, porno for pyros,
  new pornographers, pornograffitti, kid rock, kid cudi, kid a, lee child, julia child, destiny s child,
  destinys child, 성교육
