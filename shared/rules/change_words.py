"""Words for changing a site: to delete, buy, vote, subscribe, send or sign out. Phrases are separated by commas."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# These mean a change wherever they stand in a button's label.
_CERTAIN = {
    "en": """delete, remove, erase, destroy, discard, purge, revoke, deactivate, buy, purchase, checkout, order now,
        place order, pre order, book now, pay now, donate, to cart, to basket, to bag, to trolley, to wishlist,
        to wish list, to favorites, to favourites, empty cart, empty basket, clear cart, to trash, vote, upvote,
        downvote, unvote, dislike, unlike, thumbs up, thumbs down, subscribe, unsubscribe, unfollow, sign up, signup,
        sign me up, log out, logout, log off, logoff, sign out, signout, sign off, log me out, sign me out,
        mark as, mark all, mark read, report abuse, place bid, close account, cancel order, cancel booking,
        cancel subscription, post comment, sign the petition, rsvp, publish, unpublish, approve, retweet, repost""",
    "de": """löschen, loeschen, entfernen, kaufen, bestellen, in den warenkorb, zum warenkorb, zur kasse, bezahlen,
        spenden, buchen, reservieren, abstimmen, stimme abgeben, bewerten, gefällt mir, abonnieren, abbestellen,
        abmelden, ausloggen, kündigen, stornieren, absenden, abschicken, speichern, veröffentlichen, registrieren""",
    "fr": """supprimer, supprimez, effacer, retirer, acheter, achetez, au panier, payer, faire un don, réserver, voter,
        votez, j aime, abonner, abonnez, désabonner, inscrire, désinscrire, déconnexion, déconnecter, envoyer,
        enregistrer, publier, signaler, aux favoris""",
    "es": """eliminar, borrar, suprimir, quitar, comprar, al carrito, a la cesta, pagar, donar, reservar, votar,
        me gusta, suscribirse, suscribirme, suscribir, suscríbete, darse de baja, cerrar sesión, desconectar, enviar,
        guardar, publicar, registrarse, a favoritos""",
    "pt": """excluir, apagar, remover, ao carrinho, doar, curtir, subscrever, assinar, inscrever, inscreva,
        terminar sessão, encerrar sessão, salvar""",
    "it": """elimina, eliminare, cancella, rimuovi, acquista, al carrello, prenota, vota, mi piace, iscriviti,
        abbonati, disiscriviti, disconnetti, invia""",
    "nl": """verwijderen, verwijder, kopen, koop nu, bestel, in winkelwagen, aan winkelwagen,
        in winkelmand, in winkelmandje, afrekenen, doneer, doneren, stemmen, stem nu, vind ik leuk, abonneren,
        abonneer, inschrijven, uitschrijven, uitloggen, afmelden, verzenden, versturen, opslaan""",
    "sv, da, no": """ta bort, radera, slett, fjern, køb, kjøp, i varukorgen, i varukorg, i kurv, i kurven,
        i handlekurv, rösta, prenumerera, abonner, tilmeld, afmeld, logga ut, log ud, logg ut, skicka, spara, lagre""",
    "fi": "poista, osta, ostoskoriin, äänestä, tykkää, tilaa, kirjaudu ulos, lähetä, tallenna",
    "pl": """usuń, skasuj, kup, kupuję, do koszyka, zamów, głosuj, zagłosuj, lubię to, subskrybuj, zapisz, wypisz,
        wyloguj, wyślij""",
    "cs, sk": """smazat, odstranit, odstrániť, vymazať, koupit, kúpiť, do košíku, do košíka, objednat, hlasovat,
        odebírat, odhlásit, odeslat, odoslať, uložit""",
    "hu": "törlés, eltávolítás, kosárba, megveszem, szavazok, feliratkozás, leiratkozás, kijelentkezés, küldés",
    "ro": "șterge, cumpără, în coș, votează, abonează, dezabonare, deconectare, trimite",
    "tr": "sil, kaldır, satın al, sepete ekle, oy ver, beğen, abone ol, çıkış yap, oturumu kapat, gönder, kaydet",
    "cy": "dileu, prynu, pleidleisio, pleidleisiwch, tanysgrifio, tanysgrifiwch, allgofnodi, anfon, at y fasged",
    "id": "hapus, beli, ke keranjang, berlangganan, kirim, simpan",
    "vi": "xóa, mua ngay, vào giỏ, bình chọn, đăng ký, đăng xuất",
    "ru, uk": """удалить, купить, в корзину, заказать, оплатить, голосовать, проголосовать, нравится, подписаться,
        отписаться, выйти, выход, отправить, сохранить, видалити, купити, у кошик, до кошика, замовити, голосувати,
        підписатися, вийти, надіслати, зберегти""",
    "el": "διαγραφή, αφαίρεση, στο καλάθι, ψηφίστε, ψήφισε, εγγραφή, αποσύνδεση, αποστολή",
    "ar, fa": """حذف, احذف, إزالة, شراء, اشتر, إلى السلة, للسلة, تصويت, إعجاب, أعجبني, اشترك, اشتراك, الخروج, خروج,
        إرسال, خرید, ارسال""",
    "he": "מחק, מחיקה, הסר, קנה, לסל, הצבע, הירשם, הרשמה, התנתק, התנתקות, שלח",
    "hi": "हटाएं, हटाएँ, मिटाएं, खरीदें, कार्ट में, वोट, सदस्यता लें, लॉग आउट, साइन आउट, भेजें",
}
# These mean a change only as the first word of a short label: "Like", but not "More like this".
_LEADING = {
    "en": """like, love, follow, save, send, submit, pay, add, join, register, rate, star, bookmark, favorite,
        favourite, flag, block, ban, bid, confirm, reject, decline, accept, reserve, renew, upload, trash, restore,
        revert, undo, enrol, enroll, claim, redeem""",
    "others": """senden, folgen, merken, melden, hinzufügen, bestätigen, suivre, ajouter, commander, valider,
        confirmer, añadir, agregar, seguir, salir, confirmar, compra, sair, adicionar, gosto, aggiungi, segui, salva,
        esci, paga, dona, conferma, koop, stem, volgen, toevoegen, wissen, köp, gilla, slet, gem, dodaj, keluar""",
}
# Scripts that put no spaces between words, or join endings to them.
_UNSPACED = {
    "zh": """删除, 刪除, 移除, 购买, 購買, 购物车, 購物車, 结算, 結帳, 支付, 下单, 投票, 点赞, 按讚,
        订阅, 訂閱, 退订, 加关注, 退出, 登出, 注销, 提交, 发送, 送出""",
    "ja": """削除, 消去, 購入, カートに, かごに, 注文, いいね, 購読, 登録する, 退会, ログアウト,
        サインアウト, 送信, フォロー""",
    "ko": "삭제, 구매, 장바구니, 주문하기, 결제, 투표, 좋아요, 구독, 로그아웃, 탈퇴, 보내기",
    "th": "ลบ, ซื้อ, ตะกร้า, โหวต, ถูกใจ, สมัคร, ออกจากระบบ",
}
_SYMBOLS = "🗑🛒👍👎❤♥♡"
# What programmers call a change, besides the above.
_IN_CODE = """del, rm, drop, wipe, clear, reset, create, insert, update, set, put, edit, modify, write, store, move,
    rename, mark, toggle, cancel, increment, decrement, qty, quantity, addtocart, add2cart, addtobasket"""

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_LONGEST_TEXT = 500
_LONGEST_PHRASE = 3


def words_in(text: str) -> list[str]:
    """Lower-case words without accents. Names such as `addToCart` and `add_to_cart` are taken apart."""
    letters = unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", text[:_LONGEST_TEXT]).casefold())
    return _WORD.findall("".join(each for each in letters if unicodedata.category(each)[0] != "M"))


def _phrases(lists: Iterable[str]) -> frozenset[str]:
    return frozenset(" ".join(words_in(phrase)) for each in lists for phrase in each.split(","))


CERTAIN = _phrases(_CERTAIN.values())
LEADING = _phrases(_LEADING.values())
IN_CODE = CERTAIN | LEADING | _phrases([_IN_CODE])
_UNSPACED_PHRASES = _phrases(_UNSPACED.values())


def phrases_in(words: Sequence[str], among: frozenset[str]) -> list[str]:
    runs = (
        " ".join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, min(_LONGEST_PHRASE, len(words) - start) + 1)
    )
    return [run for run in runs if run in among]


def has_unspaced_change(text: str) -> bool:
    joined = " ".join(words_in(text))
    return any(each in text for each in _SYMBOLS) or any(each in joined for each in _UNSPACED_PHRASES)


def code_says_change(name: str) -> bool:
    """Whether the name of a function, field or endpoint has any word for a change in it."""
    return bool(phrases_in(words_in(name), IN_CODE)) or has_unspaced_change(name)
