-- Do nothing. Redis refuses a script that may write while it is read-only, full or unable to save,
-- so this tells whether work can be done.

return function() end
