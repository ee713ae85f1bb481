//! What mail programs call their folders and labels, for those that do not mark them.

const SENT: &str = "sent,sent items,sent mail,sent messages,sent-mail,gesendet,gesendete elemente,\
    gesendete objekte,gesendete nachrichten,envoyés,éléments envoyés,messages envoyés,objets envoyés,enviados,\
    enviadas,elementos enviados,mensajes enviados,itens enviados,mensagens enviadas,posta inviata,inviata,inviati,\
    elementi inviati,verzonden,verzonden items,verzonden berichten,skickat,skickade,skickade objekt,sendt,\
    sendt post,sendte,sendte elementer,lähetetyt,lähetetyt viestit,wysłane,elementy wysłane,odeslané,odeslaná pošta,\
    odoslané,odoslaná pošta,elküldött,elküldött elemek,trimise,elemente trimise,gönderilmiş öğeler,gönderilenler,\
    απεσταλμένα,отправленные,надіслані,изпратени,פריטים שנשלחו,العناصر المرسلة,送信済み,送信済みアイテム,送信済みメール,\
    已发送,已发送邮件,寄件備份,보낸 편지함,보낸편지함";

const UNWANTED: &str = "draft,drafts,entwurf,entwürfe,entwurfe,brouillon,brouillons,borrador,borradores,\
    bozza,bozze,concept,concepten,rascunho,rascunhos,utkast,kladde,kladder,luonnos,luonnokset,wersja robocza,\
    wersje robocze,kopie robocze,robocze,koncept,koncepty,piszkozat,piszkozatok,ciornă,ciorne,mesaje nefinalizate,\
    taslak,taslaklar,πρόχειρο,πρόχειρα,черновик,черновики,чернетка,чернетки,чернови,skice,nacrti,osnutki,\
    esborranys,draf,thư nháp,ฉบับร่าง,ड्राफ़्ट,טיוטה,טיוטות,مسودة,المسودات,下書き,草稿,草稿箱,임시보관함,임시 보관함,\
    spam,junk,junk email,junk e-mail,junk-e-mail,courrier indésirable,indésirables,pourriel,correo no deseado,\
    posta indesiderata,ongewenste e-mail,lixo eletrônico,skräppost,søppelpost,uønsket mail,roskaposti,\
    wiadomości-śmieci,nevyžádaná pošta,levélszemét,ανεπιθύμητα,спам,нежелательная почта,ספאם,迷惑メール,垃圾邮件,\
    垃圾郵件,스팸,스팸함,정크 메일";

const ARCHIVE: &str = "archive,archives,archiv,archivo,archivio,archief,arquivo,arquivo morto,arkiv,arkisto,\
    archiwum,архив,アーカイブ,存档,封存,보관";

fn is_among(names: &str, name: &str) -> bool {
    let name = name.trim().to_lowercase();
    names.split(',').any(|known| known == name)
}

/// Whether a folder is called as those of sent mail are.
pub fn is_sent(name: &str) -> bool {
    is_among(SENT, name)
}

/// Whether a folder or label is called as those of drafts and spam are.
pub fn is_unwanted(name: &str) -> bool {
    is_among(UNWANTED, name)
}

/// Whether a folder is called as those of archived mail are.
pub fn is_archive(name: &str) -> bool {
    is_among(ARCHIVE, name)
}
